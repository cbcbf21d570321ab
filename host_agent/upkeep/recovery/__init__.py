"""Living through the loss of the database: spare copies, salvage and repair."""
