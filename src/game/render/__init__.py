"""Levels as text and as pictures."""
