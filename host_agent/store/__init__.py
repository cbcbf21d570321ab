"""The host's SQLite database, its migrations and the event log."""
