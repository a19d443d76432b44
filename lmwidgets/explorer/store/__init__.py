"""Keeps an explorer's work: as a JSON document, in a file or in the browser.

Every later release must open what this one writes. tests/explorer/stored/ holds a file of each version.
"""
