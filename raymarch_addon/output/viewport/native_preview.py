"""Meshes native shapes for a Material Preview or Rendered view, once the scene and the view have come to rest."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, SpaceFileBrowser, SpaceView3D
from mathutils import Matrix

from ...core.problems import RaymarchError
from ...core.style import Shading
from ...core.view import View
from ...render.meshing.islands import IslandMeshes
from ...scene.access import (
    present,
    scene_of,
)
from ...scene.properties.settings import settings_of
from ...scene.reader import ReadOptions, SceneReader
from ...scene.surfaces.materials import SurfaceMaterials
from ...scene.tracking.changes import clock
from ..modes import has_native_shapes
from ..native_shapes import preview
from ..native_shapes.frames import MeshedPart, ShapeFrame
from ..native_shapes.stand_ins import add_stand_in
from ..renders import edits
from ..renders.moment import Moment
from ..screens import is_busy, redraw_viewports, windows
from .space import region_view, shows_materials

_REST = 0.4  # seconds
_SLICE = 0.05  # seconds of meshing between looks at the keyboard


class _Request(NamedTuple):
    depsgraph: Depsgraph
    view: View


class NativePreview:
    def __init__(self) -> None:
        self._stamp: object = None  # changes with anything that may change the meshes
        self._stamped_at = 0.0
        self._is_checked = False
        self._work: Iterator[float] | None = None
        self._meshed: tuple[object, list[MeshedPart]] | None = None  # outlasts the objects, which saving removes
        self._shown_key: object = None
        self._islands = IslandMeshes()

    def forget(self) -> None:
        self._stop()
        self._stamp = self._meshed = None
        self._islands = IslandMeshes()

    def service(self) -> bool:
        """Says whether it wants to be called again soon."""
        request = _request()
        if not request:
            self.forget()
            if preview.state.preview and (_is_choosing_a_file() or not is_busy()):
                preview.remove()
            return bool(preview.state.preview)
        depsgraph, view = request
        stamp = clock.last_edit, scene_of(depsgraph).frame_float, view.key, preview.is_shown_in(depsgraph)
        if stamp != self._stamp or is_busy():
            self._stop()
            self._stamp, self._stamped_at = stamp, time.perf_counter()
        if self._is_checked or time.perf_counter() < self._stamped_at + _REST:
            return not self._is_checked
        self._work = self._work or self._update(request)
        deadline = time.perf_counter() + _SLICE
        try:
            while time.perf_counter() < deadline:
                next(self._work)
        except (StopIteration, RaymarchError):  # the panel names such problems, and the overlay stays
            self._work, self._is_checked = None, True
        return True

    def _stop(self) -> None:
        self._work, self._is_checked = None, False

    def _update(self, request: _Request) -> Iterator[float]:
        """It is dropped at any change, so its depsgraph stays valid."""
        depsgraph, view = request
        frame = ShapeFrame(Moment.of_viewport(depsgraph), view)
        key = frame.key
        if key == self._shown_key and preview.is_shown_in(depsgraph):
            return
        if not self._meshed or self._meshed[0] != key:
            with closing(frame.mesh(self._islands)) as steps:
                self._meshed = key, (yield from steps)
        preview.remove()
        if meshed_parts := self._meshed[1]:
            _show(meshed_parts, frame, depsgraph)
        self._shown_key = key
        redraw_viewports()


def _request() -> _Request | None:
    """Asks for the largest view that shows the engines' materials, in a scene with native shapes."""
    if _is_choosing_a_file():  # an exporter would write the stand-ins too
        return None
    candidates = []
    for window in windows():
        scene, settings = window.scene, settings_of(window.scene)
        is_wanted = (
            settings.show_sdf and not settings.is_left_out and not Shading[settings.shading or "AUTO"].is_diagnostic
        )
        if is_wanted and has_native_shapes(scene, scene.render.engine):
            for area in window.screen.areas:
                if isinstance(space := area.spaces.active, SpaceView3D) and shows_materials(space, scene):
                    candidates += [(window, region) for region in area.regions if region.type == "WINDOW"]
    if not candidates:
        return None
    window, region = max(candidates, key=lambda candidate: candidate[1].width * candidate[1].height)
    depsgraph = window.view_layer.depsgraph
    return _Request(depsgraph, region_view((region.width, region.height), present(region.data))) if depsgraph else None


def _is_choosing_a_file() -> bool:
    spaces = (area.spaces.active for window in windows() for area in window.screen.areas)
    return any(isinstance(space, SpaceFileBrowser) and space.active_operator for space in spaces)


def _show(meshed_parts: list[MeshedPart], frame: ShapeFrame, depsgraph: Depsgraph) -> None:
    scene, library, names = scene_of(depsgraph), SurfaceMaterials(edits.add_stand_in), []
    for meshed in meshed_parts:
        stand_in = add_stand_in(meshed, frame, library, scene)
        # With no parent, it stays out of the way of edits to the user's hierarchy.
        stand_in.parent, stand_in.matrix_world = None, Matrix(np.reshape(meshed.part.matrix, (4, 4)).tolist())
        stand_in.name = f"{meshed.part.name} (Preview)"
        stand_in.hide_viewport, stand_in.hide_render, stand_in.hide_select = False, True, True
        for layer in scene.view_layers:
            if layer != depsgraph.view_layer:
                stand_in.hide_set(True, view_layer=layer)
        names.append(stand_in.name)
    reader, options = SceneReader(), ReadOptions(is_solid_mode=True, waits=False)
    solid_key, known = frame.solid and frame.solid.key, None

    def has_same_shapes(updated: Depsgraph) -> bool:
        nonlocal known
        shapes = reader.read(updated, scene_of(updated), options).shapes
        if shapes and shapes is not known and (solid := shapes.for_engine()) and solid.key == solid_key:
            known = shapes
        return bool(shapes) and shapes is known

    preview.state.preview = preview.ShownPreview(depsgraph.as_pointer(), names, has_same_shapes)
