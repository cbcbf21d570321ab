"""Drives an agent through its own terminal: reading its status, typing, and answering dialogs."""
