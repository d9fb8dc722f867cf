"""The daemon's Unix socket, and what commands ask over it."""
