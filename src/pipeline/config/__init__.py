"""Composes a run's settings with Hydra, and checks them before any work is done."""
