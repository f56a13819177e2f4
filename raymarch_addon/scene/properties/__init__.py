"""Declares the settings that a .blend file saves."""
