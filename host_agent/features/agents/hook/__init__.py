"""`longwire hook`. It runs at every step of an agent, so it is declared apart from the other commands."""
