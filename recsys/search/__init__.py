"""Finding the best model and settings, on validation data only."""
