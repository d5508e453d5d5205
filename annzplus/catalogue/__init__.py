"""Catalogues: readers, photometry, cuts, splits and cross-matches. Knows no network."""
