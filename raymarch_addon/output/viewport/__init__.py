"""Draws the live overlay, and records playblasts of it."""
