"""Makes a training run. `run.py` lists its steps. This is the only package that knows Hydra and MLflow."""
