"""Builds the example scenes. Each module's `build` fills the current scene through the add-on's operators."""
