"""Reading the history that an agent keeps, whatever its kind."""
