"""Draws rings and wavefronts."""
