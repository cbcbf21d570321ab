"""The `longwire` command."""
