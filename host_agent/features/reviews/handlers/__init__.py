"""The daemon's side of the commands about review notes."""
