"""Draws the panels of the sidebar and of the Properties editor."""
