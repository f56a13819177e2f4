"""Holds the operators, panels, menus and gizmos."""
