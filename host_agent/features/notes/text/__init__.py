"""Text that two hosts can edit while apart."""
