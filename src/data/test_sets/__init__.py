"""Fixed sets of levels that every run is tested on, and that none trains on."""
