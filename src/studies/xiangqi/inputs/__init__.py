"""The facts about a position that the networks read."""
