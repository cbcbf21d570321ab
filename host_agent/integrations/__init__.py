"""What an agent is given to reach Longwire: lifecycle hooks."""
