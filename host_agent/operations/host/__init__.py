"""This host and its account."""
