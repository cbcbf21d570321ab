"""Knowing what state an agent is in. `watch.py` joins the parts."""
