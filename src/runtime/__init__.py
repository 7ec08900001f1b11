"""What any program needs: files, progress, signals, cores and clusters. None of it knows the game."""
