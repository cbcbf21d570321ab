"""The commands about Tasks."""
