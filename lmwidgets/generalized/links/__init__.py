"""The links. To add one, write a `GlmLink` in a file of its own, and list it in the families that can have it.

statsmodels' links and families are not used: importing them takes more than half as long as importing all of
lmwidgets, and they clip probabilities at 2e-16, which loses the upper tail that separation and residuals need.
"""
