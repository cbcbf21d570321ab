"""The commands about this host, its daemon and its account."""
