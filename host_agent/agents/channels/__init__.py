"""Reaching a terminal agent through a channel of its own, which takes prompts and states its status."""
