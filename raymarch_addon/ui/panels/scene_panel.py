"""The scene's settings, and what the add-on has to report."""

import textwrap
from collections.abc import Sequence
from typing import Any

from ...core.problems import Problem
from ...output.layer import compositor, graph
from ...output.layer.mismatches import mismatches
from ...output.native.switch import is_native, needs_layer, needs_stand_ins
from ...output.viewport.status import status
from ...scene.properties.settings import settings_of
from ..operators.base import has_effect
from .sections import Section, fields

_MOST_PROBLEMS = 6
_LETTER_WIDTH = 6.4  # pixels, at the default scale


def _paragraph(layout: Any, context: Any, text: str, icon: str) -> None:
    """Labels do not wrap by themselves."""
    letters = (context.region.width / context.preferences.system.ui_scale - 85) / _LETTER_WIDTH
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def _problems(layout: Any, context: Any, problems: Sequence[Problem]) -> None:
    if problems:
        box = layout.box()
        for problem in sorted(problems, key=lambda problem: not problem.is_fatal)[:_MOST_PROBLEMS]:
            _paragraph(box, context, str(problem), "ERROR")
        if len(problems) > _MOST_PROBLEMS:
            box.label(text=f"and {len(problems) - _MOST_PROBLEMS} more")


def _is_in_use(context: Any) -> bool:
    return bool(status.statistics) or has_effect(context.scene)


def _reaches_renders(scene: Any) -> bool:
    if is_native(scene, scene.render.engine):
        if settings_of(scene).is_left_out:
            return False
        if not any(map(needs_layer, scene.objects)):
            return True
    return compositor.reaches_renders(scene)


def draw_overview(layout: Any, context: Any) -> None:
    scene = context.scene
    layout.use_property_split = False
    if status.failure:
        box = layout.box()
        _paragraph(box, context, f"Drawing has stopped: {status.failure}", "CANCEL")
        row = box.row()
        row.operator("raymarch.copy_failure")
        row.operator("raymarch.retry")
    for failure in filter(None, (status.render_failure, status.wave_failure)):
        _paragraph(layout.box(), context, failure, "CANCEL")
    row = layout.row(align=True)
    row.operator("raymarch.add_emitter", text="Emitter", icon="ADD")
    row.menu("RAYMARCH_MT_shapes", icon="ADD")
    row = layout.row(align=True)
    for name in ("show_sonar", "show_sdf", "show_wires"):
        row.prop(settings_of(scene), name, toggle=True)
    _problems(layout, context, status.problems.get(scene.session_uid, ()))
    if _is_in_use(context) and not _reaches_renders(scene):
        box = layout.box()
        _paragraph(box, context, "Renders lack the effect", "INFO")
        box.operator("raymarch.enable_render")


def _sonar(layout: Any, context: Any) -> None:
    fields(layout, settings_of(context.scene), "strength", "darkness", "undarkened")
    column = layout.column(align=True)
    column.operator("raymarch.mark_arrivals")
    column.operator("raymarch.make_loop")
    column = layout.column(align=True)
    column.operator("raymarch.make_wave_nodes")
    column.operator_menu_enum("raymarch.add_wave_effect", "effect")


def _shading(layout: Any, context: Any) -> None:
    fields(layout, settings_of(context.scene), "shading", "shadows", "ambient_occlusion", "bounces")


def _quality(layout: Any, context: Any) -> None:
    settings = settings_of(context.scene)
    column = layout.column(align=True)
    column.prop(settings, "render_samples", text="Samples Render")
    column.prop(settings, "viewport_samples")
    layout.prop(settings, "adaptive_resolution", text="Adaptive")
    fields(layout, settings, "max_steps", "tolerance", "max_distance", "volume_steps")


def _render(layout: Any, context: Any) -> None:
    scene = context.scene
    if compositor.is_baked(scene):
        _paragraph(layout, context, "Renders use the baked files, and miss any later edit", "INFO")
        layout.operator("raymarch.enable_render", text="Render Live Again")
    layout.row().prop(settings_of(scene), "render_shapes", expand=True)
    layout.operator(
        "raymarch.disable_render" if graph.effect_nodes(scene) or needs_stand_ins(scene) else "raymarch.enable_render"
    )
    layout.prop(settings_of(scene), "use_passes")
    column = layout.column(align=True)
    column.operator("raymarch.playblast", text="Playblast")
    column.operator("raymarch.bake_layer")
    _problems(layout, context, list(mismatches(scene)))


def _statistics(layout: Any, context: Any) -> None:
    status.is_watched = True
    statistics = status.statistics.get(context.area.as_pointer())
    if not statistics:
        layout.label(text="Nothing drawn yet")
        return
    counts = statistics.counts
    rows = {
        **{stage: f"{1000 * seconds:.1f} ms" for stage, seconds in statistics.seconds.items()},
        "Shape resolution": f"{statistics.resolution:.0%}",
        "Pruned again": "yes" if counts["prune"] else "no",
        "Tracing passes": counts["trace"],
        "Mesh passes": counts["mesh"],
        "Read back": f"{counts['bytes read back'] / 1e6:.1f} MB",
        "Uploaded": f"{counts['bytes uploaded'] / 1e6:.1f} MB",
        "GPU memory": f"{statistics.gpu_bytes / 1e6:.0f} MB",
    }
    column = layout.column(align=True)
    for label, value in rows.items():
        split = column.split(factor=0.62)
        split.label(text=label)
        split.label(text=str(value))


SECTIONS = [
    Section("Sonar", _sonar),
    Section("Shading", _shading),
    Section("Render", _render),
    Section("Quality", _quality),
    Section("Statistics", _statistics),
]
