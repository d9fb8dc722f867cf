"""Learning a camera from the people who walk in its view."""
