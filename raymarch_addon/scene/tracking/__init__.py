"""Follows objects through edits and through time."""
