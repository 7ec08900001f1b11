"""Chess positions as arrays, and the encodings that the networks read."""
