"""This host's agents, and the directory of every other host's."""
