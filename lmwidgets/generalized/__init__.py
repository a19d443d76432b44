"""Generalised linear models, as a kind of Fit."""
