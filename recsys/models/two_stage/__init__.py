"""The learned second stage: candidates from other models, their signals, and trees that rank them."""
