"""Draws the cages after the effect, once a file has something to show."""

import bpy

from ...output.handlers import draw_handler

_handles: list[object] = []


def _draw() -> None:
    if draw_handler.is_awake:
        from .cages import draw_cages

        draw_cages(bpy.context)


def start() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def stop() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
