"""Names the icons of emitters, groups, operations and shapes."""

from typing import TYPE_CHECKING, Final, cast

from ..core.shapes.catalog import Shape

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import IconItems

EMITTER_ICON: Final = "PROP_ON"
GROUP_ICON: Final = "OUTLINER_OB_GROUP_INSTANCE"
OPERATION_ICONS: "dict[str, IconItems]" = {
    "UNION": "SELECT_EXTEND",
    "SUBTRACT": "SELECT_SUBTRACT",
    "INTERSECT": "SELECT_INTERSECT",
    "PAINT": "BRUSH_DATA",
    "MORPH": "SHAPEKEY_DATA",
    "EMBOSS": "MOD_DISPLACE",
    "ENGRAVE": "MOD_SHRINKWRAP",
    "GROOVE": "MOD_EDGESPLIT",
    "PIPE": "MESH_TORUS",
}


def icon_of(shape: Shape) -> "IconItems":
    return cast("IconItems", shape.icon)
