"""What hosts and the relay agree on. No sockets, disk or clock: time is an argument."""
