"""The draw handler, and the viewports that it serves."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ..render.shaders import Shaders
from ..scene.history import history
from .status import redraw_viewports, status
from .viewport import Viewport


class Overlay:
    def __init__(self) -> None:
        self.shaders = Shaders()
        self._viewports: dict[int, tuple[object, Viewport]] = {}  # by region
        self._handle: object = None
        self._panels_are_stale = False

    @property
    def is_drawing(self) -> bool:
        return any(viewport.renderer for _, viewport in self._viewports.values())

    def start(self, timer: Callable[[], float | None]) -> None:
        """The timer is started whenever there is something for `tend` to do."""
        self._timer = timer
        self._handle = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_VIEW")

    def stop(self) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handle, "WINDOW")
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)

    def forget(self) -> None:
        for region in list(self._viewports):
            self._drop(region)

    def viewport_of(self, region: Any) -> Viewport | None:
        return self._viewports.get(region.as_pointer(), (None, None))[1]

    def _drop(self, region: int) -> None:
        self._viewports.pop(region)[1].release()

    def _draw(self) -> None:
        if status.failure:
            return
        context: Any = bpy.context
        region, space = context.region.as_pointer(), context.space_data
        # Asking the context for its depsgraph could evaluate it, in the middle of drawing.
        depsgraph = context.view_layer.depsgraph
        subject = (
            depsgraph.as_pointer(),
            context.scene.session_uid,
            bool(space.local_view),
            space.use_local_collections,
        )
        if region in self._viewports and self._viewports[region][0] != subject:
            self._drop(region)
        if region not in self._viewports:
            self._viewports[region] = subject, Viewport(self.shaders)
        viewport = self._viewports[region][1]
        try:
            viewport.draw(context, depsgraph)
        except Exception as error:  # one message in the panel, instead of a traceback on every redraw
            status.fail(error)
            self.forget()
            self._panels_are_stale = True
        if status.problems.get(context.scene.session_uid, ()) != viewport.frame.problems:
            status.problems[context.scene.session_uid] = viewport.frame.problems
            self._panels_are_stale = True
        has_chores = viewport.renderer or self._panels_are_stale or not history.is_settled
        if has_chores and not bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.register(self._timer)

    def tend(self) -> bool:
        """Redraws the views that want refining, and frees those that are gone. Says whether any still wait."""
        if self._panels_are_stale:
            self._panels_are_stale = False
            redraw_viewports()
        if not self._viewports:
            return False
        regions = {region.as_pointer(): (screen, region) for screen, region in _regions()}
        waiting = False
        for address, (_, viewport) in list(self._viewports.items()):
            if address not in regions:
                self._drop(address)
            elif viewport.refine_at is not None and not regions[address][0].is_animation_playing:
                waiting = True
                if viewport.refine_at <= time.perf_counter():
                    viewport.postpone_refinement()
                    regions[address][1].tag_redraw()
        return waiting


def _regions() -> Iterator[tuple[Any, Any]]:
    for manager in bpy.data.window_managers:
        for window in manager.windows:
            for area in window.screen.areas:
                if area.type == "VIEW_3D":
                    yield from ((window.screen, region) for region in area.regions if region.type == "WINDOW")


overlay = Overlay()
