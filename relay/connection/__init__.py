"""One host's connection: the lobby before login, then a session that answers requests and pushes news."""
