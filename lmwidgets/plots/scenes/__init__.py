"""Functions from a Fit to a Scene, one module for each family of plots."""
