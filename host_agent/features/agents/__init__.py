"""The commands that start, list and end agents, and look into their terminals."""
