"""Reads cameras, meshes, images and lamps."""
