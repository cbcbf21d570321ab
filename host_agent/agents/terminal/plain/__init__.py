"""Typing into a program of no known kind, and telling when it works."""
