"""Plain Python twins of the kernels, written to be obviously right. The kernels are tested against them."""
