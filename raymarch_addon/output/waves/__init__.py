"""Node groups through which materials and Geometry Nodes read the waves."""
