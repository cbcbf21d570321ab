"""A message's life on a host: outbox, inbox, framing and delivery."""
