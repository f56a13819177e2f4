"""The settings that a .blend file saves."""
