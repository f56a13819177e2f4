"""Meshes the solid shapes, so that Blender renders them as real objects."""
