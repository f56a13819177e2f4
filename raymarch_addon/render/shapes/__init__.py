"""Prunes, traces and shades the shapes."""
