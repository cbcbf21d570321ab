"""aider. `adapter.py` says what this folder provides."""
