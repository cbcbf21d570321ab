"""Gemini CLI. `adapter.py` says what this folder provides."""
