"""Packs rings into the tables that nodes read. A point's cell lists the rings that matter there."""
