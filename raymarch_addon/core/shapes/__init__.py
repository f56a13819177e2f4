"""Compiles shapes: their table, their bounds, and the program that the GPU interprets."""
