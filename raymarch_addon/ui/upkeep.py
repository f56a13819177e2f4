"""Follows up on Blender's own operators, which know nothing of shapes: Apply, Delete, Append and Paste."""

from functools import partial

import bpy
from bpy.app.handlers import persistent
from bpy.types import DepsgraphUpdate, Object, Scene

from ..authoring.applying import compensate_applied_transform
from ..authoring.source_modifiers import update_source_modifiers
from ..authoring.sources import has_left_source, is_away, is_source, restore_sources
from ..scene.access import original_of, present, view_layer_of
from ..scene.properties.settings import role_of, settings_of
from ..scene.properties.wires import show_wires
from ..scene.tracking.jobs import is_job_running
from . import undo


@persistent
def _before_update(scene: Scene, *_arguments: object) -> None:
    if is_job_running():
        return
    context = bpy.context
    depsgraph = view_layer_of(context).depsgraph if context.scene == scene else None
    if not depsgraph:
        return
    if depsgraph.id_type_updated("SCENE"):
        # Removing any data tags the scene. The depsgraph lists it until the update, and reading it then crashes.
        _tidy(scene)
        return
    if depsgraph.id_type_updated("OBJECT") and compensate_applied_transform(depsgraph):
        operators = present(context.window_manager).operators
        if operators and operators[-1].bl_idname == "OBJECT_OT_transform_apply":
            bpy.app.timers.register(partial(undo.amend, undo.APPLY))
    if depsgraph.id_type_updated("COLLECTION") or any(map(_needs_tidying, depsgraph.updates)):
        _tidy(scene)


def _needs_tidying(update: DepsgraphUpdate) -> bool:
    """Says whether a shape's settings or a source's mode may have changed, or a shape has just left its source."""
    data = original_of(present(update.id))
    if not isinstance(data, Object):
        return False
    if role_of(data) != "SHAPE":
        return update.is_updated_geometry and is_source(data)
    source = settings_of(data).sdf.source
    is_on_source = source is not None and source == data.parent and is_source(source)
    return update.is_updated_shading or (is_on_source and has_left_source(data) != is_away(present(source)))


@persistent
def _tidy(scene: Scene, *_arguments: object) -> None:
    if not is_job_running():
        restore_sources()
        update_source_modifiers()
        show_wires(settings_of(scene))


HANDLERS = (("depsgraph_update_pre", _before_update), ("undo_post", _tidy), ("redo_post", _tidy))
