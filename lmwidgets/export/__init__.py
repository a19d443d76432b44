"""Takes a model elsewhere: as code, as a statsmodels result, and as a written report."""
