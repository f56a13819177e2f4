"""Operators and their menu entries."""
