"""Jobs: work that one agent delegates to another."""
