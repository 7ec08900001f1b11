"""Compares, evaluates and promotes finished training runs and their saved models."""
