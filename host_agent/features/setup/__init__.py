"""The commands that set this host up and look it over."""
