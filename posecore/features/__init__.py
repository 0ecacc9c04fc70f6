"""Image features and the kernels that search them."""
