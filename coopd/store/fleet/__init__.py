"""Many boxes' results in one PostgreSQL database, laid out so that the same queries run on it."""
