"""A user's files: decoding them, finding their rows and columns, cleaning those, and writing tables."""
