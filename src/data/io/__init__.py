"""Reads and writes users' level files: decoding, finding rows and columns, cleaning, and writing tables."""
