"""Names the pictures that the layer renders, and the passes that show them."""

from typing import NamedTuple

from bpy.types import Scene

from ...scene.properties.settings import settings_of

LAYER, SONAR, SHAPES = "layer", "sonar", "shapes"
DATA = "data"  # the shapes' normal and depth
# What corrects Blender's own passes, and changes nothing where it is 0: the shapes' depth, their mist times their
# coverage, their coverage, and the least alpha that keeps added light.
MATTE = "matte"


class Pass(NamedTuple):
    channels: str
    socket: str
    picture: str
    columns: slice = slice(None)


WHOLE_LAYER = Pass("RGBA", "COLOR", LAYER)
LAYER_PASS = "Raymarch"
EXTRA_PASSES = {
    "Sonar": Pass("RGBA", "COLOR", SONAR),
    "Shapes": Pass("RGBA", "COLOR", SHAPES),
    "ShapeDepth": Pass("Z", "VALUE", DATA, slice(3, 4)),
    "ShapeNormal": Pass("XYZ", "VECTOR", DATA, slice(3)),
}


def passes_of(scene: Scene, layer_name: str = LAYER_PASS) -> dict[str, Pass]:
    return {layer_name: WHOLE_LAYER} | (EXTRA_PASSES if settings_of(scene).use_passes else {})


def view_names(scene: Scene) -> list[str]:
    """Returns the views of a stereo or multi-view render. Any other has one, with no name."""
    render = scene.render
    views = render.stereo_views if render.views_format == "STEREO_3D" else render.views
    return [view.name for view in views if view.use and render.use_multiview] or [""]


def loses_added_light(scene: Scene, *, is_alone: bool = False) -> bool:
    """Only OpenEXR can hold a colour where alpha is 0. The effect alone is always on a transparent film."""
    is_transparent = scene.render.film_transparent or is_alone
    return is_transparent and not scene.render.image_settings.file_format.startswith("OPEN_EXR")
