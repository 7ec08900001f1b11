"""General utilities that don't depend on the game: files, progress bars, signals, threads and clusters."""
