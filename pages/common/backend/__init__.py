"""What outlives a page: limits, stored results and background jobs. Nothing here draws."""
