"""Builds a pulse that draws contours over hills. It marks the masts that it finds, and they answer."""

from math import hypot

from bpy.types import Material, Mesh, Object
from mathutils import Vector, noise

from ..raymarch_addon.scene.access import data_of, present, set_default_value
from . import props
from .lighting import Softbox, lamp, sky

FRAMES = 120
_MASTS = ((-11, -3), (10.5, -1), (-2, 4.5), (15, 13), (-14, 15))
_SCOUT = 0.5, -9


def _height(x: float, y: float) -> float:
    """Returns the height of a valley that rises to ridges."""
    place, remoteness = Vector((x, y, 3.3)), hypot(x * 1.1, y + 8)
    ridges = noise.ridged_multi_fractal(place / 42, 1.0, 2.1, 6, 0.9, 2)
    return (noise.fractal(place / 11, 1.25, 2, 5) + 0.3) * 2.1 + ridges * min(remoteness / 22, 3) ** 2


def _in_haze(surface: Material) -> Material:
    """Makes a material glow with the colour of the air, more the farther it is from the camera."""
    tree = present(surface.node_tree)
    nodes, links = tree.nodes, tree.links
    camera, share = present(nodes.new("ShaderNodeCameraData")), present(nodes.new("ShaderNodeMapRange"))
    camera.location, share.location = (-560, 0), (-360, 0)
    set_default_value(share.inputs["From Min"], 25)
    set_default_value(share.inputs["From Max"], 170)
    shader = nodes["Principled BSDF"]
    set_default_value(shader.inputs["Emission Color"], (0.17, 0.15, 0.3, 1))
    links.new(camera.outputs["View Distance"], share.inputs["Value"])
    links.new(share.outputs["Result"], shader.inputs["Emission Strength"])
    if hasattr(surface, "cycles"):
        surface.cycles.emission_sampling = "NONE"  # it is no lamp
    return surface


def _terrain() -> None:
    rock = _in_haze(props.material("Rock", (0.1, 0.11, 0.14), Specular_IOR_Level=0.1))
    terrain = props.mesh("grid", "Terrain", rock, x_subdivisions=240, y_subdivisions=240, size=2)
    for vertex in data_of(terrain, Mesh).vertices:
        # Finer near the camera.
        depth = (vertex.co.y + 1) / 2
        x, y = vertex.co.x * (24 + 90 * depth), 60 * depth * (1 + 1.5 * depth) - 24
        vertex.co = x, y, _height(x, y)
    data_of(terrain, Mesh).shade_smooth()


def _mast(x: float, y: float, steel: Material) -> Object:
    """Adds a lattice tower."""
    place = x, y, _height(x, y) + 1.7
    mast = props.mesh("cone", "Mast", steel, vertices=4, radius1=0.75, radius2=0.08, depth=4, location=place)
    props.assign(mast.modifiers.new("Bays", "SUBSURF"), subdivision_type="SIMPLE", levels=1, render_levels=1)
    mast.modifiers.new("Braces", "TRIANGULATE")
    props.assign(mast.modifiers.new("Struts", "WIREFRAME"), thickness=0.08, use_even_offset=False)
    return mast


def build() -> None:
    props.set_stage(FRAMES, (0, -27, 14), (0, 8, 3), lens=26)
    sky((0.06, 0.07, 0.17), (0.004, 0.01, 0.04), Softbox(14, 2, 110, 24, (1.0, 0.3, 0.09), softness=1))
    lamp("Dusk", "SUN", (25, 60, 14), energy=3.5, color=(1, 0.45, 0.25), angle=0.1)
    lamp("Moon", "SUN", (-30, -10, 30), energy=1.2, color=(0.4, 0.55, 1), angle=0.3)
    _terrain()
    steel = props.material("Steel", (0.2, 0.2, 0.22), 0.5)
    masts = props.collect("Masts", [_mast(x, y, steel) for x, y in _MASTS])
    props.emitter(
        (*_SCOUT, _height(*_SCOUT) + 0.5),
        "Terrain_Scan",
        mode="PULSES",
        highlights=masts,
        echoes=masts,
        echo_range=8,
        speed=10,
        range=70,
        pattern="CONTOURS",
        pattern_spacing=0.3,
        pattern_width=0.04,
        pattern_life=30,
        pattern_strength=1.6,
        trail_length=5,
        trail_color=(0, 0.25, 1),
        glow=4,
        echo_strength=1,
    )
    props.operators.fire_pulse()
    props.finish(45, bloom=0.5)
