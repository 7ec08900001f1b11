"""Levels for players: the picker, the HTTP API and the browser game."""
