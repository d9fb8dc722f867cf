"""Offline tracking of a known group of people by the colour of their torsos."""
