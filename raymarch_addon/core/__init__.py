"""Describes what a frame holds, and does the maths that prepares it. Nothing here imports Blender."""
