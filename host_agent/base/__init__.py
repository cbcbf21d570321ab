"""Paths, settings, operation specs and the socket client."""
