"""What `longwire integration` adds to an agent's own settings, and takes out again."""
