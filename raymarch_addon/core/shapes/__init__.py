"""Holds the table of shapes, their bounds, and the program that the GPU interprets."""
