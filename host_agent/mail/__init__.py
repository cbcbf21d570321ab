"""Messages, from acceptance to delivery. Start with `states.py`, then `parts.py`, which joins the parts."""
