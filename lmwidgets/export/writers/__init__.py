"""Writes a document in each format. In every one, all of its text stays text."""
