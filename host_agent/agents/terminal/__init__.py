"""Drives an agent through its own terminal: its status, the gate, and typing."""
