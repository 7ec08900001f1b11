"""Training runs. The only package that knows Hydra and MLflow."""
