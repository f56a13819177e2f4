"""Raymarch & Sonar: sonar pulses and signed-distance shapes for Blender."""

from .raymarch_addon.registration import register, unregister

__all__ = ["register", "unregister"]
