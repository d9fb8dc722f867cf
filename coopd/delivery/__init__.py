"""Feeds sinks from the store's change log."""
