"""Turns meshed shapes into Blender's meshes and materials."""
