"""Meshes a solid in compute passes: cells, then faces, then vertices and their shading."""
