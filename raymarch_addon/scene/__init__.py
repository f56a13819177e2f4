"""Declares the saved properties, and reads a depsgraph into a frame."""
