"""Choosing between models: single moves, comparisons, searches and the partitioning of variation."""
