"""Drives an agent through its own terminal: reading its status, typing, and answering dialogs.

Start at `driver.py`. `monitoring/` works out the agent's state, which everything else reads. `typist.py`
submits a message, in the way of `box/` or of `plain/`. `answering/` deals with dialogs.
"""
