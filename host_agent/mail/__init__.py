"""A message's life on a host. `department` joins the parts, and says how a message passes through them."""
