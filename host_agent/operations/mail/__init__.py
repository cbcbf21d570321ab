"""Sending and reading messages, and the waits that a command may make."""
