"""Drives an agent through its own terminal: reading its status, typing, and answering dialogs.

Start at `driver.py`. `watching/` knows the agent's state, and everything else reads that. `typist.py` submits
a message, in the way of `box/` or of `plain/`. `answering/` deals with dialogs.
"""
