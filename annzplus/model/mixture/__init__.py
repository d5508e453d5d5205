"""The `mixture` recipe: a calibrated redshift density from mixture density networks."""
