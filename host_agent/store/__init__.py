"""The host's SQLite database, its migrations, the event log and the queue of follow-ups."""
