"""The search over whole positions, which decides squads and finds shortest solutions."""
