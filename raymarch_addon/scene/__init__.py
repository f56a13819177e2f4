"""The saved properties, and reading a depsgraph into a frame."""
