"""Talking to a plugin of ours inside an agent: the daemon's end in Python, the plugin's in JavaScript."""
