"""Commands that wait on a message or an agent, and what ends a wait that could only time out."""
