"""A Task's Output."""
