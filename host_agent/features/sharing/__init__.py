"""Tasks that are shared with other accounts: what goes out, what is let in, and keeping both up."""
