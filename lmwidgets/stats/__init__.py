"""One module for each table. Each takes a Fit, and none draws."""
