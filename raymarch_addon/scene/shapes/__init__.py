"""Reads shapes and groups."""
