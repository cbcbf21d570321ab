"""What two hosts tell each other about messages: receipts, acknowledgements, questions and cancellations."""
