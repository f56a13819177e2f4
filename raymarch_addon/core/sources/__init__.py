"""The geometry that shapes follow: curves, meshes and points."""
