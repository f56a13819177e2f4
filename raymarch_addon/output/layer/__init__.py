"""Draws the layer that final renders mix over their picture."""
