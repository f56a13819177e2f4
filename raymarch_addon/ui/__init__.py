"""Operators, panels, menus and gizmos."""
