"""The commands that send, read and wait for messages."""
