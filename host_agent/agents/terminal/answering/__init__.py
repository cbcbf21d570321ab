"""Reading and answering the approvals and questions on an agent's screen."""
