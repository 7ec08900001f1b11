"""The steps of a run that are the same whatever it predicts. `pipeline/run.py` calls them in order."""
