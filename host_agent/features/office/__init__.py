"""The Agent office: the server behind the page in `web/`, and the history that it replays."""
