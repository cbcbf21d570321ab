"""The daemon's side of the commands about hosts."""
