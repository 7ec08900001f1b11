"""The steps of a run. `pipeline.plan` lists them in order, with their files."""
