"""Scores of redshifts and densities, baselines, and redshift distributions."""
