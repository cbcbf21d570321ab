"""Typing into an agent whose input box can be read."""
