"""The handlers of the operations about messages."""
