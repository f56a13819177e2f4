"""Exchanges pixels with Blender's viewport."""
