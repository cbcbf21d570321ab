"""The daemon's side of a chat agent: planning its launch, driving its console, and copying its transcript."""
