"""Declares `Mesh.raymarch`, which makes a mesh follow shapes."""

from typing import TYPE_CHECKING

from bpy.props import CollectionProperty
from bpy.types import Mesh, Object, PropertyGroup

from ..tracking.changes import Changes, publish
from . import declare
from .declare import field, with_properties

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection_idprop


def _announce(_settings: PropertyGroup) -> None:
    """Blender reports an edit of a mesh's properties as one of its geometry."""
    publish(Changes(settings=True))


@with_properties
class RaymarchMember(PropertyGroup):
    shape: Object | None = declare.pointer("Shape", "A shape, a group or an instancer", Object, then=_announce)


@with_properties
class RaymarchLiveMesh(PropertyGroup):
    if TYPE_CHECKING:
        id_data: Mesh

    is_live: bool = declare.switch(
        "Live", "The mesh follows its shapes. While this is off, it stays as it is", keyable=False, then=_announce
    )
    use_all: bool = declare.switch(
        "All Shapes", "Follow every shape of the scene, even those added later", keyable=False, then=_announce
    )
    members: "bpy_prop_collection_idprop[RaymarchMember]" = field(
        CollectionProperty(
            name="Members",
            description="The shapes, groups and instancers that the mesh follows, each as `shape`",
            type=RaymarchMember,
        )
    )
    voxel_size: float = declare.distance(
        "Viewport", "The size of the faces in the viewport", 0.1, 0.5, min=1e-5, step=0.1, keyable=False
    )
    render_voxel_size: float = declare.distance(
        "Render", "The size of the faces in renders, Alembic and USD", 0.05, 0.5, min=1e-5, step=0.1, keyable=False
    )


def live_settings_of(mesh: Mesh) -> RaymarchLiveMesh:
    return mesh.raymarch  # type: ignore[attr-defined]


def has_live_settings(mesh: Mesh) -> bool:
    """Says whether the mesh is live, or once was. Reading the settings of any other would add them to it."""
    return mesh.is_property_set("raymarch") and live_settings_of(mesh).is_property_set("is_live")


CLASSES = (RaymarchMember, RaymarchLiveMesh)


def register() -> None:
    Mesh.raymarch = declare.pointer("Raymarch & Sonar", "Live mesh settings", RaymarchLiveMesh)  # type: ignore[attr-defined]


def unregister() -> None:
    del Mesh.raymarch  # type: ignore[attr-defined]
