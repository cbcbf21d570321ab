"""Waking an agent when something happens to a pull request."""
