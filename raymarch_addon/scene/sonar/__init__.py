"""Reads emitters and their timing."""
