"""One file for each model family, behind the interface in `base`."""
