"""`Object.raymarch.sdf`: the settings of a shape or a group."""

# mypy: disable-error-code="valid-type"
from math import pi
from typing import Any

import bpy

from ...core.shapes.catalog import SHAPES, Joint, Operation
from .declare import (
    angle,
    choice,
    color,
    dependency,
    depending_on,
    distance,
    enum_items,
    factor,
    integer,
    number,
    per_axis,
    pointer,
    switch,
)
from .wires import fit_wire

SHAPE_ITEMS = [(shape.name, shape.label, shape.description, shape.icon, shape.number) for shape in SHAPES]
_OPERATIONS = {
    Operation.UNION: "Add it to what came before",
    Operation.SUBTRACT: "Cut it out of what came before",
    Operation.INTERSECT: "Keep only what it shares with what came before",
    Operation.PAINT: "Color what came before, without changing its form",
    Operation.MORPH: "Turn what came before into it, as Influence rises",
    Operation.EMBOSS: "Raise the surface that lies within it",
    Operation.ENGRAVE: "Sink the surface that lies within it",
    Operation.GROOVE: "Cut a round channel along the line where it meets the surface",
    Operation.PIPE: "Lay a round bead along the line where it meets the surface",
}
OPERATION_ITEMS = enum_items(_OPERATIONS)
RAY_VISIBILITY = tuple(
    f"visible_{ray}" for ray in ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")
)
_JOINTS = {Joint.SMOOTH: "A rounded joint", Joint.CHAMFER: "A flat bevel", Joint.STAIRS: "A flight of steps"}
_AXES = [(name, name, f"Its own {name} axis", number) for number, name in enumerate("XYZ")]
_LOOKS = [("SOLID", "Solid", "A surface", 0), ("VOLUME", "Volume", "Fog or glow that fills it", 1)]


def _can_be_source(_settings: object, candidate: bpy.types.Object) -> bool:
    return any(candidate.type in shape.sources for shape in SHAPES)


def _end_auto_blend(settings: Any) -> None:
    if settings.use_auto_blend:
        settings.use_auto_blend = False


class RaymarchShape(bpy.types.PropertyGroup):
    shape: choice("Shape", "The form of this shape", SHAPE_ITEMS, then=fit_wire)
    operation: choice("Operation", "How it joins the shapes before it", OPERATION_ITEMS)
    blend: distance("Blend", "How wide the joint with the shapes before it is", 0.4, 2, then=_end_auto_blend)
    use_auto_blend: switch(
        "Auto Blend", "Suit the blend to its size and operation, until Blend is set or keyed", keyable=False
    )
    blend_type: choice("Joint", "The profile of the joint", enum_items(_JOINTS))
    steps: integer("Steps", "The number of stairs in the joint", 3, min=1, soft_max=16)
    relief: distance("Depth", "How far the relief stands out or sinks in; the radius of a groove or pipe", 0.06, 0.5)
    use_color_blend: switch("Own Color Blend", "Blend its material over another width than its form")
    color_blend: distance("Color Blend", "How wide the joint's change of material is. Zero gives a sharp line", 0, 2)
    keep_apart: switch(
        "Keep Apart", "Join the rest of its group last and with no blend, so that nothing melts into it or cuts it"
    )
    order: integer("Order", "Shapes combine from the lowest order to the highest, and by name in a tie", 0)
    influence: factor("Influence", "Fades its operation in and out", 1)
    mute: switch("Mute", "Leave it out")

    rounding: distance("Rounding", "The radius of its edges", 0, 1)
    use_rim_rounding: switch("Own Rims", "Round the top and bottom rims apart from the upright edges")
    top_rounding: distance("Top Rim", "The radius of the top rim", 0, 1)
    bottom_rounding: distance("Bottom Rim", "The radius of the bottom rim", 0, 1)
    shell: distance("Shell", "Hollow it out, leaving a wall this thick. Zero keeps it solid", 0, 0.5)
    thickness: number("Half Width", "Half the width of the ring, wire, sheet or lettering", 0.25, 1, min=1e-4)
    taper: factor("Top Size", "The size of the top, as a share of the bottom", 0.5)
    sides: integer("Sides", "The number of sides or points", 5, min=3, soft_max=16)
    inner_radius: factor("Inner Radius", "Where the notches lie, as a share of the radius", 0.45, min=0.01)
    angle: angle("Angle", "How much of the ring is there", 1.5 * pi, 2 * pi, max=2 * pi)
    turns: number("Turns", "How many times the coil or lattice repeats from end to end", 2.5, 12, min=0.01)
    source: pointer(
        "Source",
        "The object whose geometry it follows",
        bpy.types.Object,
        poll=_can_be_source,
        then=depending_on("source", "dimensions[0]"),
    )
    dependency: dependency()
    wrap_radius: distance(
        "Wrap Radius", "Bend it round a cylinder that lies behind it along Y, as on a mug. Zero keeps it flat", 0, 5
    )
    point_radius: distance("Radius", "The radius of the points, unless they have an attribute named radius", 0.1, 1)
    use_color_attribute: switch(
        "Color Attribute",
        "Take the color from its points, or from the instances that scatter it, if they have one",
        True,
    )
    detail: integer(
        "Detail", "The voxels along the mesh's longest side", 100, min=8, soft_max=256, max=1024, keyable=False
    )
    sheet_thickness: distance(
        "Sheet Thickness", "The thickness of the parts that enclose nothing. It is at least a few voxels", 0, 0.5
    )
    fill_holes: switch("Fill Holes", "Close small holes. Without this, any part that has one is a hollow sheet", True)
    keep_source: switch(
        "Keep Source", "Lie just under the source's own surface, so that only fillets and other shapes show on it"
    )

    mirror: per_axis("Mirror", "Mirror a group about its own axes, or a shape about its group's", (False,) * 3)
    mirror_bisect: switch("Bisect", "The positive side replaces the negative one, instead of joining its copy")
    mirror_flip: per_axis("Flip", "Bisect keeps the negative side instead", (False,) * 3)
    repeat_count: per_axis("Count", "The number of copies along each of its axes", (1, 1, 1), min=1, soft_max=16)
    repeat_offset: per_axis("Spacing", "The step from one copy to the next", (2.5,) * 3, subtype="TRANSLATION")
    radial_count: integer(
        "Radial", "The number of copies around a group's own Z axis, or a shape's group's", 1, min=1, soft_max=32
    )
    deform_axis: choice("Axis", "The axis along which it twists, bends and tapers", _AXES, default="Z")
    twist: angle("Twist", "How far it turns about its axis from end to end", 0, 2 * pi, min=-1e3, soft_min=-2 * pi)
    bend: angle("Bend", "How far its axis bends from end to end", 0, pi, min=-1e3, soft_min=-pi)
    bend_direction: angle(
        "Direction",
        "Turns the bend about the axis. At zero, Z bends to X, X to Y and Y to Z",
        0,
        pi,
        min=-1e3,
        soft_min=-pi,
    )
    taper_factor: number(
        "Taper", "How much it narrows towards the top, or if negative the bottom", 0, 0.95, min=-0.95, max=0.95, step=1
    )
    noise: distance("Noise", "The height of the lumps on its surface", 0, 0.5)
    noise_size: distance("Noise Size", "The width of those lumps", 0.7, 3, min=1e-4)

    look: choice("Fill", "Whether it is a surface or fog. A group passes Volume on to its members", _LOOKS)
    material: pointer(
        "Material",
        "A Blender material in place of the values below. A group passes it on to members that have none",
        bpy.types.Material,
        poll=lambda _settings, material: not material.is_grease_pencil,
    )
    color: color("Color", "The color of its surface or fog", (0.8, 0.8, 0.8))
    roughness: factor("Roughness", "How blurred its highlights and reflections are", 0.25)
    metallic: factor("Metallic", "How much it reflects like metal of its color", 0)
    reflectivity: factor("Reflectivity", "How much it acts as a mirror", 0)
    transmission: factor("Transmission", "How much light passes through it, as through glass", 0)
    ior: number("IOR", "How strongly it bends the light that passes through it", 1.5, 3, min=1.0)
    emission: number("Emission", "How brightly it glows in its color", 0, 10)
    density: number("Density", "How much of the light its fog stops per meter", 1, 10)
