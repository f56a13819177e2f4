"""Operators, panels, menus and gizmos."""
CLASSES=()
def register(): pass
def unregister(): pass
