"""Combines ensemble members' scores into one decision: the pre-filter, thresholds, voting and error rates."""
