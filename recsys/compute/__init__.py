"""What kernels stand on: compiling, vector instructions, threads and matrix products."""
