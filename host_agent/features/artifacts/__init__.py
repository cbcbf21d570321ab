"""A Task's Output: files and texts that any host can fetch by name."""
