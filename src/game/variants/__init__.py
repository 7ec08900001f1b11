"""Other rules than the standard ones: the class that states them, three examples, and a search that serves any."""
