"""The chat console: the program that a holder runs for a chat agent, and that speaks ACP to it."""
