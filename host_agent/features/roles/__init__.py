"""Roles, each of which has one holder in a Task."""
