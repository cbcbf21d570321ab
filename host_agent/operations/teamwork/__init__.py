"""Jobs, Tasks, roles and the recap."""
