"""Hydra config groups, installed as `echochess.conf`."""
