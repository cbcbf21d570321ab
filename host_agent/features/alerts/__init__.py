"""Telling the person when something needs them."""
