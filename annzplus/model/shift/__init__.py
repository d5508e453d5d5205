"""A survey that differs from its training set: coverage, weights and dimming."""
