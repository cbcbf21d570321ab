"""What every command needs: reading its words, calling the daemon, and printing."""
