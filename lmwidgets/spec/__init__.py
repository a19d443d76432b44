"""Spec, the one value that says what a model is; formulas, safe expressions and codings."""
