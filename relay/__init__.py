"""The relay: it carries sealed envelopes between the hosts of an account, and keeps them in Redis."""
