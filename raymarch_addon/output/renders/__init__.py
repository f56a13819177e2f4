"""Follows Blender's renders, and does our work for them on the main thread."""
