"""Prepares the geometry that shapes follow: curves, meshes and points."""
