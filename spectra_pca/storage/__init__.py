"""Writing for other programs."""
