"""MLflow: the store, run logging, the registry and run comparison."""
