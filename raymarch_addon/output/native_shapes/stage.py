"""Meshes the shapes for each frame of another engine's render."""

from dataclasses import dataclass
from typing import Any

from ...scene.relations import file_has_roles
from ..renders.main_thread import Steps
from ..renders.pipeline import Stage
from . import marks, preview
from .switch import needs_stand_ins


@dataclass
class _State:
    key: object = None  # of the frame whose stand-ins are in the scene
    meshed_frames: int = 0  # by all renders so far


state = _State()


def _prepare(scene: Any) -> bool:
    preview.remove()
    _finish()
    return needs_stand_ins(scene) and file_has_roles()


def _mesh(depsgraph: Any, camera: Any) -> Steps:
    from ...render.gpu.context import main_shaders
    from ...render.shapes.samplers import sampling
    from ...scene.surfaces.materials import SurfaceMaterials
    from .frames import ShapeFrame
    from .stand_ins import add_stand_in

    scene = depsgraph.scene
    frame = ShapeFrame.through(camera, depsgraph, scene.render.engine)
    with sampling(main_shaders) as sampler_of:
        key = frame.key(sampler_of)
        if key == state.key:
            return
        pieces = yield from frame.pieces(sampler_of)
    state.key = object()
    marks.retire()
    library = SurfaceMaterials(marks.temporary)
    for piece in pieces:
        add_stand_in(piece, frame, library, scene)
    state.key = key
    state.meshed_frames += 1


def _mark_failed(scene: Any) -> None:
    from .stand_ins import add_failure_card

    state.key = object()
    marks.retire()
    add_failure_card(scene)


def _finish() -> None:
    state.key = None
    marks.remove_temporary()


STAGE = Stage(_prepare, _mesh, _mark_failed, _finish)
