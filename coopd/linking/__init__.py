"""Follows a person from one camera to another. All that it knows stays in memory."""
