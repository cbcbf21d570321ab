"""Browsers and devices: MCP servers that an agent drives while it has a line to them."""
