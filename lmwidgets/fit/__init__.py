"""From a Spec to a Fit: the rows used, their compressed form, the model matrix and the solution."""
