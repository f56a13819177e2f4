"""The RAYMARCH render engine, which renders the effect alone."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import bpy

from ..renders import main_thread
from ..renders.failures import report_failure
from .mismatches import mismatches
from .passes import ENGINE, LAYER, MATTE, passes_of

if TYPE_CHECKING:
    from .shot import Shot, ViewPasses


class RaymarchEngine(bpy.types.RenderEngine):
    bl_idname = ENGINE
    bl_label = "Raymarch"
    bl_use_gpu_context = bpy.app.background  # in a window, all our drawing is on the main thread
    bl_use_eevee_viewport = True
    bl_use_postprocess = True
    bl_use_shading_nodes_custom = False

    stand_in: Callable[[Any], None] | None = None  # while set, it gets each depsgraph, and nothing is drawn

    def update_render_passes(self, scene: Any = None, renderlayer: Any = None) -> None:
        for name, (channels, socket, _, _) in passes_of(scene, "Combined").items():
            self.register_pass(scene, renderlayer, name, len(channels), channels, socket)  # type: ignore[arg-type]

    def render(self, depsgraph: Any) -> None:  # type: ignore[override]
        layer = depsgraph.view_layer_eval.name
        self.end_result(self.begin_result(0, 0, 1, 1, layer=layer))  # Blender 5.2 crashes on saving no result
        if stand_in := RaymarchEngine.stand_in:
            stand_in(depsgraph)
            return
        self._passes = passes_of(depsgraph.scene_eval, "Combined")
        try:
            shot, warnings = main_thread.call(partial(self._read, depsgraph))
            for warning in warnings:
                self.report({"WARNING"}, f"Raymarch & Sonar: {warning}")
            for view, view_passes in main_thread.run(shot.render(), self._proceed).items():
                self._deliver(shot, view_passes, layer, view)
        except Exception as error:
            if not self.test_break() and type(error) is not main_thread.CancelledError:
                self._fail(error)

    def _read(self, depsgraph: Any) -> tuple["Shot", list[object]]:
        from .shot import Shot

        pictures = {wanted.picture for wanted in self._passes.values()}
        shot = Shot(depsgraph, self.camera_override.original, ENGINE, pictures)  # type: ignore[union-attr]
        return shot, [*shot.problems, *mismatches(depsgraph.scene)]

    def _fail(self, error: Exception) -> None:
        message = report_failure(error)
        self.error_set(message)
        self.report({"ERROR"}, message)

    def _proceed(self, progress: float) -> bool:
        self.update_progress(progress)
        return not self.test_break()

    def _deliver(self, shot: "Shot", view_passes: "ViewPasses", layer: str, view: str) -> None:
        if MATTE in view_passes.pictures:
            alpha = view_passes.pictures[LAYER][..., 3]
            alpha[:] = alpha.clip(view_passes.pictures[MATTE][..., 3], None)
        # Blender's result starts out as zeros, which is blank for colours alone.
        area = view_passes.area if len(self._passes) == 1 and all(view_passes.area[2:]) else shot.border
        self.active_view_set(view)
        corner = area.x - shot.border.x, area.y - shot.border.y
        result: Any = self.begin_result(*corner, *area[2:], layer=layer, view=view)
        for name, wanted in self._passes.items():
            pixels = view_passes.whole(wanted.picture, area)[..., wanted.columns]
            result.layers[0].passes[name].rect.foreach_set(pixels.ravel())
        self.end_result(result)


def panels_to_share() -> list[Any]:
    """Blender's own panels for cameras, lights, worlds and output, which any engine may show."""
    return [
        panel for panel in bpy.types.Panel.__subclasses__() if "BLENDER_RENDER" in getattr(panel, "COMPAT_ENGINES", ())
    ]
