"""What surrounds the effect: meshes, lamps and the sky."""
