"""Builds a campaign, a sequence of chapters of levels that teach the game, from a short YAML plan."""
