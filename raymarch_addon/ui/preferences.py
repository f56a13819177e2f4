"""Declares and reads the add-on's preferences."""

from bpy.props import BoolProperty
from bpy.types import AddonPreferences, Context

from ..scene.access import present
from ..scene.properties.declare import field, with_properties

PACKAGE = (__package__ or "").removesuffix(".raymarch_addon.ui")  # the top package of the extension


@with_properties
class RaymarchPreferences(AddonPreferences):
    bl_idname = PACKAGE

    link_renders: bool = field(
        BoolProperty(
            name="Include in Renders Automatically",
            description="Link the effect into the compositor with a scene's first emitter or shape, "
            "if the scene has no compositor nodes of its own",
            default=True,
        )
    )
    click_selects: bool = field(
        BoolProperty(
            name="Select Shapes by Surface",
            description="A click, box or lasso on a shape's surface selects its empty",
            default=True,
        )
    )

    def draw(self, _context: Context) -> None:
        layout = present(self.layout)
        layout.prop(self, "link_renders")
        layout.prop(self, "click_selects")
        layout.operator("raymarch.check_gpu", icon="SYSTEM")


def preference(context: Context, name: str) -> bool:
    """Returns a preference, or its default if a script has registered the package without enabling the add-on."""
    addon = present(context.preferences).addons.get(PACKAGE)
    return getattr(addon.preferences, name) if addon else RaymarchPreferences.bl_rna.properties[name].default  # type: ignore[attr-defined]
