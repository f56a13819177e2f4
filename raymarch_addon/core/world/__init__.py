"""Describes what surrounds the effect: meshes, lamps and the sky."""
