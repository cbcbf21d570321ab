"""Keeping a host sound over months: pruning, recovering its database, and resuming after a reboot."""
