"""What the numba kernels are built from: bitboards, positions, capture graphs, and the decorators."""
