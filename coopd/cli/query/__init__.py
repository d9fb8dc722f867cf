"""Commands that read stored results, and those that answer or export an event."""
