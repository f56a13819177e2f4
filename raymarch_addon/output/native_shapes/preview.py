"""Keeps track of the stand-ins that viewports show, and takes them away before they could be stale or saved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ...lifetime import release_with_addon
from ...scene.tracking import changes
from ..renders.main_thread import is_render_job_running
from .marks import is_stand_in, remove_temporary


@dataclass
class ShownPreview:
    depsgraph: int  # the address of the one that it was made from
    names: list[str]
    has_same_shapes: Callable[[Any], bool]  # gets that depsgraph
    is_hidden: bool = False

    def objects(self) -> list[Any]:
        """Those that are left. A render removes them all, and so may the user."""
        return [item for item in map(bpy.data.objects.get, self.names) if item and is_stand_in(item)]


@dataclass
class _State:
    preview: ShownPreview | None = None


state = _State()


def is_shown_in(depsgraph: Any) -> bool:
    preview = state.preview
    if not preview or preview.is_hidden or preview.depsgraph != depsgraph.as_pointer():
        return False
    return sum(item.visible_get(view_layer=depsgraph.view_layer) for item in preview.objects()) == len(preview.names)


@persistent
def _updated(_scene: Any, depsgraph: Any) -> None:
    """Hides them in the same update that moves a shape. Freeing data is not safe here."""
    preview = state.preview if depsgraph.mode == "VIEWPORT" else None
    if not preview or preview.is_hidden or preview.depsgraph != depsgraph.as_pointer() or is_render_job_running():
        return
    if not preview.has_same_shapes(depsgraph):
        preview.is_hidden = True
        for item in preview.objects():
            item.hide_viewport = True
        changes.publish(changes.Changes(settings=True))  # Blender reports nothing that a handler does


@persistent
def remove(*_arguments: object) -> None:
    preview, state.preview = state.preview, None
    if preview:
        remove_temporary()


release_with_addon(remove)
HANDLERS = (
    *((event, _updated) for event in ("depsgraph_update_post", "frame_change_post")),
    *((event, remove) for event in ("save_pre", "undo_pre", "redo_pre", "load_pre")),
)
