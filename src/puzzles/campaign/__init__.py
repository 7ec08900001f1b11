"""Chapters of designed levels that teach the game, from a short plan."""
