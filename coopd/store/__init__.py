"""The database: its tables, the one writer, and queries."""
