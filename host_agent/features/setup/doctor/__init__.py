"""`longwire doctor`."""
