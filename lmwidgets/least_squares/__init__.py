"""What only least squares has: its fit, sums of squares, Box-Cox, checks, subset searches and partitioning."""
