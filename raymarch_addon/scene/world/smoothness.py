"""Tells whether any surface may be shaded as smooth. Where none is, the depth alone gives the normals."""

import bpy
from bpy.types import Mesh, Object

from ..relations import WITHOUT_SURFACE
from ..tracking.changes import ChangeListener


class SmoothnessSurvey:
    def __init__(self) -> None:
        self._listener = ChangeListener()
        self._has_smooth = False

    def has_smooth_surfaces(self) -> bool:
        """Looks at the whole file, so that the answer holds for every instance and on every frame."""
        changes = self._listener.take()
        if changes.reset or changes.settings or changes.edited & changes.reshaped:
            self._has_smooth = any(_may_be_smooth(item) for item in bpy.data.objects if not item.is_runtime_data)
        return self._has_smooth


def is_flat_shaded(mesh: Mesh) -> bool:
    return mesh.normals_domain == "FACE" and not mesh.has_custom_normals


def _may_be_smooth(item: Object) -> bool:
    if not isinstance(mesh := item.data, Mesh):
        return item.type not in WITHOUT_SURFACE
    return bool(item.modifiers) or mesh.is_editmode or not is_flat_shaded(mesh)
