"""Bakes the meshes that shapes follow."""
