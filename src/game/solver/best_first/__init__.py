"""Best-first search, which solves levels with several white pieces and finds shortest solutions."""
