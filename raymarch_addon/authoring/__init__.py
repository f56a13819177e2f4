"""Edits the user's data: keys pulses, solves arrivals, groups and converts."""
