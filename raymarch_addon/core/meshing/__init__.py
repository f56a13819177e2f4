"""Turns a distance field into polygons."""
