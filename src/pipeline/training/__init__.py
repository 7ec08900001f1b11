"""Fits members, each in a process of its own."""
