"""Other programs' files and interfaces: ANNz, qp, RAIL and scikit-learn."""
