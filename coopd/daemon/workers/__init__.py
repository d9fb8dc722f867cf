"""Worker processes: how they are forked, supervised and spoken to."""
