"""The connection to the relay, and the account that it belongs to."""
