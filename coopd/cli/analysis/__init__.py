"""Commands that analyse files themselves, with no daemon."""
