"""Watching a job's child on its own host, to decide when the job is really over and what its result is."""
