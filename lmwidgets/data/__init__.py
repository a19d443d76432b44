"""A snapshot of the frame as typed columns, and what is wrong with it."""
