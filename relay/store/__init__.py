"""Everything that the relay keeps, in Redis. Nothing here knows about WebSockets."""
