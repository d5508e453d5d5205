"""From photometry to redshifts: recipes, their members, and the committee."""
