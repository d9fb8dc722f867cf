"""What the daemon tells the outside: sinks, each in a worker, and metrics."""
