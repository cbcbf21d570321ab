"""Claude Code. `adapter.py` says what this folder provides."""
