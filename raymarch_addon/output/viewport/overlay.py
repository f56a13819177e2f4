"""Keeps the viewports that show the effect, and does the work between their redraws that drawing may not do."""

import time

import bpy
from bpy.types import Region

from ...lifetime import release_with_addon, release_with_file
from ...render.gpu.context import main_shaders
from ...scene.access import (
    present,
    scene_of,
    view_layer_of,
)
from ...scene.sonar.anchors import prefetch
from ...scene.tracking.changes import clock
from ...scene.tracking.history import history
from ...scene.tracking.jobs import is_job_running
from ..native_shapes import preview
from ..screens import is_dragging, redraw_viewports, viewport_regions, windows
from ..status import status
from .native_preview import NativePreview
from .region import Viewport
from .space import viewport_space
from .view_transform import view_tables

_IDLE_TICK = 0.1
_BUSY_TICK = 0.01
_QUIET = 0.15  # seconds after an edit before other frames are evaluated
_SLICE = 0.04  # seconds for which that may hold up the interface


class Overlay:
    def __init__(self) -> None:
        self._viewports: dict[int, tuple[object, Viewport]] = {}  # by region
        self.native = NativePreview()
        self._panels_are_stale = False
        self._prefetched_after: float | None = None  # the last edit that renders are ready for

    @property
    def is_drawing(self) -> bool:
        return any(viewport.renderer for _, viewport in self._viewports.values())

    @property
    def has_queries(self) -> bool:
        return self._prefetched_after != clock.last_edit or not history.is_settled or bool(view_tables.wanted)

    def answer_queries(self) -> None:
        """Evaluates the frames and view transforms that drawing asked for, or that a render will need."""
        if self._prefetched_after != clock.last_edit:
            self._prefetched_after = clock.last_edit
            for scene in {window.scene for window in windows()}:
                prefetch(scene)
        if not history.is_settled or view_tables.wanted:
            history.work(_SLICE)
            view_tables.work()
            redraw_viewports()

    def stop(self) -> None:
        if bpy.app.timers.is_registered(tick):
            bpy.app.timers.unregister(tick)

    def forget(self) -> None:
        self._prefetched_after = None
        self.native.forget()
        for region in list(self._viewports):
            self._drop(region)

    def viewport_of(self, region: Region) -> Viewport | None:
        return self._viewports.get(region.as_pointer(), (None, None))[1]

    def _drop(self, region: int) -> None:
        self._viewports.pop(region)[1].release()

    def draw(self) -> None:
        if status.failure:
            return
        context = bpy.context
        region, space = present(context.region).as_pointer(), viewport_space(context)
        # Asking the context for its depsgraph could evaluate it, in the middle of drawing.
        depsgraph = present(view_layer_of(context).depsgraph)
        subject = (
            depsgraph.as_pointer(),
            scene_of(context).session_uid,
            bool(space.local_view),
            space.use_local_collections,
        )
        if region in self._viewports and self._viewports[region][0] != subject:
            self._drop(region)
        if region not in self._viewports:
            self._viewports[region] = subject, Viewport(main_shaders())
        viewport = self._viewports[region][1]
        try:
            viewport.draw(context, depsgraph)
        except Exception as error:
            self._fail(error)
        if status.problems.get(scene_of(context).session_uid, ()) != viewport.frame.problems:
            status.problems[scene_of(context).session_uid] = viewport.frame.problems
            self._panels_are_stale = True
        needs_timer = viewport.renderer or self._panels_are_stale or self.has_queries
        if needs_timer and not bpy.app.timers.is_registered(tick):
            bpy.app.timers.register(tick)

    def service_native_shapes(self) -> bool:
        try:
            return self.native.service()
        except Exception as error:  # an error would end the timer
            self._fail(error)
            preview.remove()
            return True

    def _fail(self, error: Exception) -> None:
        """Leaves one message in the panel, instead of a traceback on every redraw."""
        status.fail(error)
        self.forget()
        self._panels_are_stale = True

    def service_viewports(self) -> bool:
        """Redraws the views that want refining, and frees those that are gone. Says whether any still wait."""
        if self._panels_are_stale:
            self._panels_are_stale = False
            redraw_viewports()
        if not self._viewports:
            return False
        regions = {region.as_pointer(): (screen, region) for screen, region in viewport_regions()}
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


overlay = Overlay()
release_with_file(overlay.forget)
release_with_addon(overlay.stop)


def tick() -> float | None:
    """Runs for as long as some viewport shows the effect."""
    busy = overlay.service_viewports()
    if not status.failure and not is_job_running():
        busy |= overlay.service_native_shapes()
    if overlay.has_queries and not is_job_running():
        busy = True
        if time.perf_counter() - clock.last_edit > _QUIET and not is_dragging():
            overlay.answer_queries()
    return _BUSY_TICK if busy else _IDLE_TICK if overlay.is_drawing else None
