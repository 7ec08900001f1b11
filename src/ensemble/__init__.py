"""From members' scores to one decision: the pre-filter, thresholds, voting and its error rates."""
