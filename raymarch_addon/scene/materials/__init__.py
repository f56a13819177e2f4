"""Compiles the part of a material that decides what shows through it."""
