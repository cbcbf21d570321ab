"""What an agent is given to reach Longwire: the MCP server, the skill, and entries in its settings."""
