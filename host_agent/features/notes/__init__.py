"""A Task's board: notes, groups, and the lines between them and agents."""
