"""The exact solver. `api` is the way in; the other modules are its kernels."""
