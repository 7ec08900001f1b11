"""A run's human-readable output: plots, the HTML report and the final summary table."""
