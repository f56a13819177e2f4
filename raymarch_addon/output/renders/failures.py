"""Tells of a frame that could not be rendered."""

import os
import sys
import traceback
from itertools import takewhile

import bpy
from bpy.types import Camera, Scene

from ... import compat
from ...core.problems import LimitError, RaymarchError
from ...scene.access import set_array, set_default_value
from ..modes import is_editable
from ..status import status
from . import edits

MAGENTA = (1, 0, 1, 1)  # Blender's colour for what it could not load

_RENDER_FLAGS = frozenset({"-a", "--render-anim", "-f", "--render-frame"})


def report_failure(error: Exception, scene: str) -> str:
    """Returns the message. A farm's job ends here: it has nothing unsaved, and only its exit code shows failure."""
    if not isinstance(error, RaymarchError):
        traceback.print_exception(error)
    is_named = isinstance(error, RaymarchError) and not isinstance(error, LimitError)
    subject = "" if is_named else f"{getattr(error, 'subject', '') or scene}: "
    status.render_failure = message = f"Raymarch & Sonar could not render: {subject}{error}"
    print(f"Error: {message}", flush=True)
    if _is_command_line_render():
        os._exit(1)  # `sys.exit` can hang in mid-render
    return message


def _is_command_line_render() -> bool:
    """Blender itself reads only the arguments before "--", and as a module it reads none."""
    own_arguments = takewhile(lambda argument: argument != "--", sys.argv)
    return bpy.app.background and not compat.IS_MODULE and not _RENDER_FLAGS.isdisjoint(own_arguments)


def add_failure_card(scene: Scene) -> None:
    """Fills the picture with magenta, since a handler cannot stop a frame."""
    if not scene.camera or not is_editable(scene):
        return
    mesh = edits.add(bpy.data.meshes.new("Failed Frame"), edits.Purpose.FAILURE)
    lens = scene.camera.data
    depth = -1.5 * (lens.clip_start if isinstance(lens, Camera) else 0.1)
    mesh.from_pydata([(-1e3, -1e3, depth), (1e3, -1e3, depth), (0, 1e3, depth)], [], [(0, 1, 2)])
    material = edits.add(bpy.data.materials.new(mesh.name), edits.Purpose.FAILURE)
    set_array(material.diffuse_color, MAGENTA)
    shader = next(node for node in compat.ensure_node_tree(material).nodes if node.type == "BSDF_PRINCIPLED")
    set_default_value(shader.inputs["Emission Color"], MAGENTA)
    set_default_value(shader.inputs["Emission Strength"], 1)
    mesh.materials.append(material)
    card = edits.add(bpy.data.objects.new(mesh.name, mesh), edits.Purpose.FAILURE)
    card.parent, card.hide_viewport = scene.camera, True
    scene.collection.objects.link(card)
