"""Stellar masses, rest-frame colours and χ², from the templates that taught a committee."""
