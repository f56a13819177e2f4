"""Builds node trees from formulas in Python."""
