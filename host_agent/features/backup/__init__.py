"""Backing a host up, and restoring it."""
