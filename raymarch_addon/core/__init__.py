"""What a frame holds and the maths that prepares it. Nothing here imports Blender."""
