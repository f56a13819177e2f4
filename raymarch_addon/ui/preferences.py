"""The add-on's preferences."""

# mypy: disable-error-code="valid-type"
from typing import Any

import bpy

PACKAGE = (__package__ or "").removesuffix(".raymarch_addon.ui")  # the extension's own, which its repository names


class RaymarchPreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    link_renders: bpy.props.BoolProperty(
        name="Include in Renders Automatically",
        description="Link the effect into the compositor with a scene's first emitter or shape, "
        "if the scene has no compositor nodes of its own",
        default=True,
    )
    click_selects: bpy.props.BoolProperty(
        name="Select Shapes by Surface",
        description="A click, box or lasso on a shape's surface selects its empty",
        default=True,
    )

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "link_renders")
        self.layout.prop(self, "click_selects")
        self.layout.operator("raymarch.check_gpu", icon="SYSTEM")


def preference(context: Any, name: str) -> bool:
    """A script can register the package without enabling it as an add-on. Then the defaults hold."""
    addon = context.preferences.addons.get(PACKAGE)
    return getattr(addon.preferences, name) if addon else RaymarchPreferences.bl_rna.properties[name].default  # type: ignore[attr-defined]
