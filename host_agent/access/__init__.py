"""Who is calling, what they mean by a target, and what they may do."""
