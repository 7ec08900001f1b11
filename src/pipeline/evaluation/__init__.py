"""Measures and compares ensemble members, runs and saved models on held-out levels."""
