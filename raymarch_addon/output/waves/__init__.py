"""Keeps the node groups through which materials and Geometry Nodes read the waves."""
