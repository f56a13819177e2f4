"""Finds the depth of meshes, and the surface point behind each pixel."""
