"""The handlers behind every door."""
