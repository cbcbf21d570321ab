"""The morning's recap."""
