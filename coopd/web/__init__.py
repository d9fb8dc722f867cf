"""The guard's page, and the editor of zones and lines."""
