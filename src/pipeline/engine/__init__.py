"""How any stage runs: its contract, its artifacts and the cache. None of it knows what a run trains."""
