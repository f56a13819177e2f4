"""Keeps track of the stand-ins that viewports show, and takes them away before they could be stale."""

from collections.abc import Callable
from dataclasses import dataclass

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ...scene.tracking import changes
from ...scene.tracking.jobs import is_job_running
from ..renders import edits, session


@dataclass
class ShownPreview:
    depsgraph: int  # the address of the one that it was made from
    names: list[str]
    has_same_shapes: Callable[[Depsgraph], bool]  # gets that depsgraph
    is_hidden: bool = False

    def objects(self) -> list[Object]:
        """Returns those that are left. A render or an undo removes them all, and so may the user."""
        return [
            item
            for item in (bpy.data.objects[name] for name in self.names if name in bpy.data.objects)
            if edits.is_added(item)
        ]


@dataclass
class _State:
    preview: ShownPreview | None = None


state = _State()


def is_shown_in(depsgraph: Depsgraph) -> bool:
    preview = state.preview
    if not preview or preview.is_hidden or preview.depsgraph != depsgraph.as_pointer():
        return False
    return sum(item.visible_get(view_layer=depsgraph.view_layer) for item in preview.objects()) == len(preview.names)


@persistent
def _updated(_scene: Scene, depsgraph: Depsgraph) -> None:
    """Hides them in the same update that moves a shape. Freeing data is not safe here."""
    preview = state.preview if depsgraph.mode == "VIEWPORT" else None
    if not preview or preview.is_hidden or preview.depsgraph != depsgraph.as_pointer() or is_job_running():
        return
    if not preview.has_same_shapes(depsgraph):
        preview.is_hidden = True
        for item in preview.objects():
            item.hide_viewport = True
        changes.publish(changes.Changes(settings=True))  # Blender reports nothing that a handler does


@persistent
def remove(*_arguments: object) -> None:
    """Saving needs this too, since a material that the user has taken from the preview becomes theirs here."""
    preview, state.preview = state.preview, None
    if preview and not session.running:  # a render has removed them, and added its own
        edits.remove(edits.Purpose.STAND_IN)


HANDLERS = (
    *((event, _updated) for event in ("depsgraph_update_post", "frame_change_post")),
    *((event, remove) for event in ("save_pre", "load_pre")),
)
