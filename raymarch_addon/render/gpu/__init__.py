"""Compiles shaders and runs passes."""
