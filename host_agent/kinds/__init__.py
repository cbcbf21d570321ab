"""Kinds as data: how each coding agent is launched, and how its screen is read."""
