"""Defines the operators that menus, panels and scripts call."""
