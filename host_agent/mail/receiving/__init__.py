"""From the relay to an agent on this host: claiming, ordering, the gate, and the prompt that it is given."""
