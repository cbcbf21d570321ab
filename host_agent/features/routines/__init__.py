"""Saved commands and scheduled prompts, which run only as a person approved them."""
