"""From a sender on this host to the relay: acceptance, quotas, the outbox, and news of a failure."""
