"""Sonar that the materials emit during a render."""
