"""Keeps each live mesh in step with its shapes, in viewports, renders and exports."""
