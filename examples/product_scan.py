"""Builds headphones that turn from a hologram into the real thing as a scan rises through them."""

from math import cos, pi, sin

import bpy
from bpy.types import Material, Mesh, Object

from ..raymarch_addon.scene.access import data_of
from ..raymarch_addon.scene.properties.settings import settings_of
from . import props
from .lighting import Softbox, lamp, sky

FRAMES = 96
_HEIGHT = 1.05  # of the cups' middle
_SPAN = 0.72  # from the middle to each cup


def _rounded(item: Object, radius: float) -> Object:
    props.assign(item.modifiers.new("Rounding", "BEVEL"), width=radius, segments=6, harden_normals=True)
    data_of(item, Mesh).shade_smooth()
    return item


def _disc(name: str, surface: Material, radius: float, depth: float, rounding: float, **placement: object) -> Object:
    return _rounded(
        props.mesh("cylinder", name, surface, vertices=64, radius=radius, depth=depth, **placement), rounding
    )


def _band(name: str, surface: Material, radius: float, reach: float, width: float, depth: float) -> Object:
    """Adds an arch over the cups, `reach` radians to each side."""
    curve = props.assign(bpy.data.curves.new(name, "CURVE"), dimensions="3D", use_fill_caps=True)
    props.assign(curve, extrude=width, bevel_depth=depth, bevel_resolution=6)
    points = curve.splines.new("POLY").points
    points.add(48)
    for index, point in enumerate(points):
        turn = reach * (index / 24 - 1)
        point.co = radius * sin(turn), radius * cos(turn), 0, 1
    curve.materials.append(surface)
    return props.assign(props.link(name, curve, (0, 0, _HEIGHT + 0.5)), rotation_euler=(pi / 2, 0, 0))


def _headphones() -> list[Object]:
    shell = props.material("Shell", (0.85, 0.16, 0.03), 0.3, Coat_Weight=0.6)
    leather = props.material("Leather", (0.035, 0.03, 0.03), 0.5)
    metal = props.material("Metal", (0.9, 0.8, 0.68), 0.22, Metallic=1)
    parts = [
        _band("Band", metal, _SPAN + 0.17, 0.56 * pi, 0.05, 0.022),
        _band("Pad", leather, _SPAN + 0.15, 0.36 * pi, 0.08, 0.075),
    ]
    for side in (-1, 1):
        facing = {"rotation": (0, side * (pi / 2 + 0.2), 0)}

        def outward(offset: float, side: int = side) -> tuple[float, float, float]:
            return side * (_SPAN + offset * cos(0.2)), 0, _HEIGHT - offset * sin(0.2)

        cushion = props.mesh(
            "torus",
            "Cushion",
            leather,
            major_radius=0.38,
            minor_radius=0.15,
            minor_segments=24,
            location=outward(-0.27),
            **facing,
        )
        data_of(cushion, Mesh).shade_smooth()
        parts += [
            cushion,
            _disc("Trim", metal, 0.535, 0.05, 0.015, location=outward(-0.15), **facing),
            _disc("Cup", shell, 0.52, 0.3, 0.13, location=outward(-0.02), **facing),
            _disc("Badge", metal, 0.2, 0.05, 0.02, location=outward(0.13), **facing),
        ]
    return parts


def build() -> None:
    props.set_stage(FRAMES, (4.2, -6.6, 2.5), (0, 0, 1.25), lens=56)
    sky((0.02, 0.03, 0.05), (0.02, 0.025, 0.04), Softbox(100, 20, 24, 50, (2.5, 2.2, 2)))
    lamp("Key", "AREA", (1, -4.5, 4.5), energy=480, size=3)
    lamp("Rim", "AREA", (3.5, 3.5, 2.5), energy=160, size=2, color=(1, 0.75, 0.55))
    props.backdrop((0.03, 0.045, 0.07))
    lamp("Halo", "POINT", (-2.4, 3.8, 1), energy=260, shadow_soft_size=1, color=(0.2, 0.55, 1))
    _disc("Plinth", props.material("Plinth", (0.05, 0.055, 0.07), 0.25), 1.5, 0.3, 0.03, location=(0, 0, 0.1))
    glow = props.material("Glow", (0, 0.5, 1), Emission_Color=(0, 0.5, 1, 1), Emission_Strength=8)
    props.mesh("torus", "Ring", glow, major_segments=96, major_radius=1.3, minor_radius=0.012, location=(0, 0, 0.25))

    parts = _headphones()
    product = props.collect("Product", parts)
    props.operators.add_emitter(location=(0, 0, 0.4))
    sonar = settings_of(props.assign(props.active(), name="Scanner")).sonar
    props.assign(sonar, form="PLANE", speed=0.8, range=3, falloff=0, interval=0.1, glow=4, receivers=product)
    props.assign(sonar, pattern="CONTOURS", pattern_spacing=0.06, pattern_width=0.008, pattern_life=0.55)
    props.operators.fire_pulse()

    for part in parts:
        part.select_set(True)
    props.operators.add_wave_effect(effect="HOLOGRAM", duration=0.25, grain=0.06)
    props.finish(29, bloom=0.5)
