"""Redshifts for whole surveys: shards, streamed prediction and the manifest."""
