"""Starting, listing and ending agents, and looking into their terminals."""
