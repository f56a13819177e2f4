"""Defines the RAYMARCH render engine, which renders the effect alone."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import bpy
from bpy.types import Depsgraph, Panel, Scene, ViewLayer

from ...core.problems import Problem
from ...scene.access import original_of, present, scene_of, set_array
from ..modes import ENGINE
from ..renders import main_thread
from ..renders.failures import report_failure
from ..renders.shutter import step_shutter
from .mismatches import mismatches
from .passes import LAYER, MATTE, passes_of

if TYPE_CHECKING:
    from .frames import LayerFrame, ViewPasses


class RaymarchEngine(bpy.types.RenderEngine):
    bl_idname = ENGINE
    bl_label = "Raymarch"
    bl_use_gpu_context = bpy.app.background  # in a window, all our drawing is on the main thread
    bl_use_eevee_viewport = True
    bl_use_postprocess = True
    bl_use_shading_nodes_custom = False

    visitor: Callable[[Depsgraph], None] | None = None  # while set, it gets each depsgraph, and nothing is drawn

    def update_render_passes(self, scene: Scene | None = None, renderlayer: ViewLayer | None = None) -> None:
        for name, (channels, socket, _, _) in passes_of(present(scene), "Combined").items():
            self.register_pass(scene, renderlayer, name, len(channels), channels, socket)  # type: ignore[arg-type]

    def render(self, depsgraph: Depsgraph) -> None:  # type: ignore[override]
        layer = present(depsgraph.view_layer_eval).name
        self.end_result(self.begin_result(0, 0, 1, 1, layer=layer))  # Blender 5.2 crashes on saving no result
        if visitor := RaymarchEngine.visitor:
            visitor(depsgraph)
            return
        self._passes = passes_of(present(depsgraph.scene_eval), "Combined")
        try:
            layer_frame, warnings = main_thread.call(partial(self._read, depsgraph))
            for warning in warnings:
                self.report({"WARNING"}, f"Raymarch & Sonar: {warning}")
            for view, view_passes in main_thread.run(layer_frame.render(), self._proceed).items():
                self._deliver(layer_frame, view_passes, layer, view)
        except main_thread.CancelledError:
            pass
        except Exception as error:
            if not self.test_break():
                self._fail(error, scene_of(depsgraph).name)

    def _read(self, depsgraph: Depsgraph) -> tuple["LayerFrame", list[Problem]]:
        from ..renders.moment import Moment
        from .frames import LayerFrame

        now, camera = Moment.of_render(depsgraph, ENGINE), original_of(present(self.camera_override))
        layer_frame = LayerFrame(now, camera, {wanted.picture for wanted in self._passes.values()})
        step_shutter(now, [layer_frame])
        return layer_frame, [*now.frame.problems, *mismatches(now.scene)]

    def _fail(self, error: Exception, scene: str) -> None:
        message = report_failure(error, scene)
        self.error_set(message)
        self.report({"ERROR"}, message)

    def _proceed(self, progress: float) -> bool:
        self.update_progress(progress)
        return not self.test_break()

    def _deliver(self, layer_frame: "LayerFrame", view_passes: "ViewPasses", layer: str, view: str) -> None:
        if MATTE in view_passes.pictures:
            alpha = view_passes.pictures[LAYER][..., 3]
            alpha[:] = alpha.clip(view_passes.pictures[MATTE][..., 3], None)
        # Blender's result starts out as zeros, which is blank for colours alone.
        area = view_passes.area if len(self._passes) == 1 and all(view_passes.area[2:]) else layer_frame.border
        self.active_view_set(view)
        corner = area.x - layer_frame.border.x, area.y - layer_frame.border.y
        result = present(self.begin_result(*corner, *area[2:], layer=layer, view=view))
        for name, wanted in self._passes.items():
            pixels = view_passes.whole(wanted.picture, area)[..., wanted.columns]
            set_array(result.layers[0].passes[name].rect, pixels.ravel())
        self.end_result(result)


def engines_of_shared_panels() -> list[set[str]]:
    """Returns the sets of engines for which Blender shows its own panels for cameras, lights, worlds and output."""
    sets = (getattr(panel, "COMPAT_ENGINES", set[str]()) for panel in Panel.__subclasses__())
    return [engines for engines in sets if "BLENDER_RENDER" in engines]
