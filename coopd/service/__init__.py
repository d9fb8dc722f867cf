"""coopd as a systemd service: installing, upgrading and removing it, and checking the box."""
