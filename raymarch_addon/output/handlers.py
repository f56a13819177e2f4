"""Follows Blender's updates and redraws."""

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Scene

from .. import lifetime
from ..scene.relations import file_has_roles
from ..scene.tracking import changes
from ..scene.tracking.jobs import is_job_running
from ..scene.tracking.other_frames import is_scratch


def _is_ours_to_follow(scene: Scene, depsgraph: Depsgraph) -> bool:
    return depsgraph.mode == "VIEWPORT" and not is_scratch(scene)


@persistent
def _edited(scene: Scene, depsgraph: Depsgraph) -> None:
    if _is_ours_to_follow(scene, depsgraph):
        changes.record_edit(depsgraph)


@persistent
def _frame_will_change(scene: Scene, *_arguments: object) -> None:
    if not is_scratch(scene) and not is_job_running():  # a job calls this from its own thread
        changes.record_pending_edits(scene)


@persistent
def _frame_changed(scene: Scene, depsgraph: Depsgraph) -> None:
    if _is_ours_to_follow(scene, depsgraph):
        changes.record_frame_change(depsgraph)


@persistent
def _invalidate_all(*_arguments: object) -> None:
    changes.publish(changes.Changes(reset=True))


@persistent
def _file_will_close(*_arguments: object) -> None:
    lifetime.end_file()
    _invalidate_all()


class _DrawHandler:
    """Stays out of the way, with nothing loaded, until the file has an empty with a role."""

    def __init__(self) -> None:
        self._listener = changes.ChangeListener()
        self._handle: object = None
        self.is_awake = False

    def start(self) -> None:
        _invalidate_all()  # nothing was followed while the add-on was off
        self._handle = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_VIEW")

    def stop(self) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handle, "WINDOW")

    def _draw(self) -> None:
        changed = self._listener.take()
        if changed.reset or (not self.is_awake and (changed.settings or changed.ours)):
            self.is_awake = file_has_roles()
            if not self.is_awake:
                lifetime.end_file()
        if self.is_awake:
            from .viewport.overlay import overlay

            overlay.draw()


draw_handler = _DrawHandler()

HANDLERS = (
    ("depsgraph_update_post", _edited),
    ("frame_change_pre", _frame_will_change),
    ("frame_change_post", _frame_changed),
    ("undo_post", _invalidate_all),
    ("redo_post", _invalidate_all),
    ("load_pre", _file_will_close),
)
