"""Commands that look after what is stored: backups, erasure and the gate's outcomes."""
