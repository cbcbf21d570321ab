"""A child's own checkout, and merging its work."""
