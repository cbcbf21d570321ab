"""Showing an agent's terminal in the person's own."""
