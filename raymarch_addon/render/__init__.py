"""Runs the GPU passes. Nothing here touches Blender's data."""
