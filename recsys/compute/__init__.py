"""What kernels stand on, and the threads or cluster that run them."""
