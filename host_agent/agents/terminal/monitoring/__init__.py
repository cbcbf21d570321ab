"""Knowing what state an agent is in. `monitor.py` joins the parts."""
