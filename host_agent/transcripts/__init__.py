"""Readers for the history that each kind of agent keeps."""
