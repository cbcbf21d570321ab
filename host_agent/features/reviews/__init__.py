"""Notes on the lines of a diff."""
