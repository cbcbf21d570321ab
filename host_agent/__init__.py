"""The `longwire` command and the daemon that runs a host's agents."""
