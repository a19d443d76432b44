"""Comparing groups: adjusted means, pairwise tests, letters, slopes and the classical tests."""
