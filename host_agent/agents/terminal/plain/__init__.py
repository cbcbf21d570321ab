"""Typing into a program of no known kind."""
