"""An agent's terminal: the holder that owns the PTY, and the emulated screen."""
