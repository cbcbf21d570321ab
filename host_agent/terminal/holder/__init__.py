"""The tiny process that owns one agent's PTY and outlives the daemon.

There is one per agent, so these modules import only the cheap parts of the standard library. Hence `_signal`
and `_socket`: their public wrappers bring in `enum` and `collections`, and double the time to start.
"""
