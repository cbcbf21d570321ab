"""Writes the files that follow from the code: the page's types, the reference, and the public surface."""
