"""The report on one catalogue, from the sums that its shards keep."""
