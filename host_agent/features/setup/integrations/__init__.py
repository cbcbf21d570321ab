"""What is added to an agent's own files so that it can reach Longwire."""
