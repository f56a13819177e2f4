"""Puts the shapes into the scene that Blender renders, as meshes that last for one render."""
