"""Draws cages and handles in the 3D viewport, and selects shapes by their surfaces."""
