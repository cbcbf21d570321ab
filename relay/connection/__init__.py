"""One host's connection: a handshake until login, then a session that answers requests and pushes news."""
