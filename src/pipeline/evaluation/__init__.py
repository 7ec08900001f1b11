"""Measures members, runs and bundles on held-out levels, and compares them."""
