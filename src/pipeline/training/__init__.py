"""Trains the ensemble's member models, each in its own process."""
