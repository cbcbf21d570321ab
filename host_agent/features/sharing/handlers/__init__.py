"""The daemon's side of `task share`, `task join` and `task unshare`."""
