"""Chooses where a viewport's depth comes from. Blender's costs a wait for the GPU, and two copies."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import cast

from bpy.types import BoolProperty, Context, Depsgraph, Mesh, Struct, bpy_struct

from ...core.view import View
from ...render.viewport.framebuffer import FramebufferCopy, WindowFramebuffer
from ...render.world.mesh_depth import MeshDepth
from ...scene.access import (
    data_of,
    present,
    scene_of,
    view_layer_of,
)
from ...scene.relations import WITHOUT_SURFACE
from ...scene.tracking.changes import ChangeListener, uid_of
from .space import has_surface_depth, viewport_space

_FEW_FACES = 50_000  # our own pass draws this many in less time than Blender's depth takes to fetch


class DepthSource:
    def __init__(self, window: WindowFramebuffer) -> None:
        self._window = window
        self._listener = ChangeListener(detailed=True)
        self._key: object = None
        self._bodiless: set[int] = set()  # objects that show only as overlays
        self._is_light = False  # the surfaces are a few plain meshes

    def read(
        self, context: Context, view: View, *, needs_own: bool, has_room: bool
    ) -> tuple[FramebufferCopy | None, MeshDepth | None]:
        """Returns Blender's buffers if needed, and the depth of the surfaces in them unless our own pass serves.

        Overlays need the buffers in any case. Without `has_room` for our own depth beside them, theirs is repaired.
        """
        space, changes = viewport_space(context), self._listener.take()
        overlays = space.overlay.show_overlays
        key = view.key, space.shading.type, _options(space), _options(space.overlay), _options(space.shading)
        is_same_view, self._key = key == self._key, key
        touched = changes.moved | changes.reshaped | changes.edited
        is_reshaped = not changes.reshaped <= self._bodiless
        if changes.reset or changes.settings or (is_reshaped and not changes.time and context.mode == "OBJECT"):
            self._survey(present(view_layer_of(context).depsgraph))
        if not overlays:
            touched -= self._bodiless

        # Our own depth also needs no repair of what overlays spoil.
        is_own = needs_own or not has_surface_depth(space, scene_of(context))
        is_light = self._is_light and context.mode == "OBJECT" and not (is_reshaped and changes.time)
        is_own |= is_light and (has_room or not overlays)
        if is_own and not overlays:
            self._key = None
            return None, None
        # A redraw with no news at all can still differ, as under a sculpting brush.
        has_news = changes.time or bool(changes.edited)
        if is_same_view and has_news and not (touched or changes.reset or changes.settings):
            capture = self._window.last_capture(with_overlays=overlays)
        else:
            has_changed = not is_same_view or (changes.time and bool(touched))
            capture = self._window.capture(view.size, with_overlays=overlays, has_changed=has_changed)
        return capture, None if is_own else self._window.surface_depth(capture, view)

    def _survey(self, depsgraph: Depsgraph) -> None:
        self._bodiless, faces = set(), 0
        for item in depsgraph.objects:
            if item.type in WITHOUT_SURFACE and not item.is_instancer:
                self._bodiless.add(uid_of(item))
            elif item.type == "MESH" and not (item.is_instancer or item.modifiers):
                faces += len(data_of(item, Mesh).polygons)
            else:
                faces += _FEW_FACES
        self._is_light = faces < _FEW_FACES


def _options(owner: bpy_struct) -> tuple[bool, ...]:
    """Returns the switches of a viewport, which change its buffers without any update."""
    return _switch_getter(cast(type, owner.__class__))(owner)


@cache
def _switch_getter(kind: type[bpy_struct]) -> Callable[[bpy_struct], tuple[bool, ...]]:
    switches = [
        own for own in cast(Struct, kind.bl_rna).properties if isinstance(own, BoolProperty) and not own.is_array
    ]
    return attrgetter(*(switch.identifier for switch in switches))
