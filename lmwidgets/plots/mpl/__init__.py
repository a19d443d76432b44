"""Draws a scene with matplotlib, in whatever seaborn theme or style is set. Only a call for a figure imports this."""
