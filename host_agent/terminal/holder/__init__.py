"""The tiny process that owns one agent's PTY and outlives the daemon.

There is one per agent, so these modules import only the cheap parts of the standard library.
"""
