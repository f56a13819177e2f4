"""Builds a character of sixty shapes on an armature."""

from collections.abc import Sequence

from bpy.types import Armature, Object
from mathutils import Vector

from ..raymarch_addon.scene.access import data_of
from . import props
from .lighting import Softbox, lamp, sky
from .rig import STRIDE, put_on_bone, walker

SKIN, BELLY, HORN = (0.05, 0.45, 0.3), (0.9, 0.75, 0.35), (0.9, 0.3, 0.05)
WHITE, BLACK, PINK = (0.9, 0.9, 0.85), (0.01, 0.01, 0.01), (0.8, 0.15, 0.2)


def build() -> None:
    props.set_stage(STRIDE, (3.9, -5.2, 1.7), (0, 0, 1.1), lens=50)
    sky((0.5, 0.2, 0.1), (0.2, 0.2, 0.3), Softbox(110, 25, 50, 50, (0.6, 0.7, 1)))
    lamp("Key", "AREA", (-0.5, -5, 4), energy=400, size=3, color=(1, 0.93, 0.85))
    lamp("Rim", "AREA", (2.5, 3, 4.5), energy=160, size=2, color=(1, 0.9, 0.8))
    props.backdrop((0.85, 0.42, 0.08))
    rig = walker(STRIDE, 0.45)

    def blob(
        bone: str,
        place: Sequence[float],
        size: float | tuple[float, ...],
        color: Sequence[float] = SKIN,
        blend: float = 0.08,
        kind: str = "SPHERE",
        **settings: object,
    ) -> Object:
        item = props.shape(kind, place, size, color=color, blend=blend, roughness=0.4, **settings)
        return put_on_bone(props.assign(item, name=bone), rig, bone)

    def limb(
        bone: str,
        start: Sequence[float],
        end: Sequence[float],
        radius: float,
        taper: float = 0.75,
        color: Sequence[float] = SKIN,
        blend: float = 0.08,
    ) -> None:
        span = Vector(end) - Vector(start)
        size = 2 * radius, 2 * radius, span.length / 2 + radius
        item = blob(bone, (Vector(start) + span / 2)[:], size, color, blend, kind="TAPERED_CAPSULE", taper=taper)
        item.rotation_euler = span.to_track_quat("Z", "Y").to_euler()

    blob("Hips", (0, 0, 1.02), 0.3)
    blob("Chest", (0, 0, 1.32), 0.24, blend=0.2)
    blob("Hips", (0, -0.24, 1.1), (0.19, 0.2, 0.28), BELLY, 0.02, operation="PAINT")
    limb("Tail", (0, 0.2, 0.95), (0, 0.8, 0.85), 0.15, 0.25, blend=0.15)
    blob("Head", (0, 0, 1.78), 0.27, blend=0.12)
    blob("Head", (0, -0.24, 1.69), (0.2, 0.19, 0.12), blend=0.12, kind="BOX", rounding=0.11)
    blob("Head", (0, -0.38, 1.65), (0.16, 0.16, 0.028), PINK, 0.02, operation="SUBTRACT")
    for bone, y, z in (
        ("Head", 0.08, 2.04),
        ("Head", 0.24, 1.9),
        ("Chest", 0.24, 1.45),
        ("Hips", 0.3, 1.2),
        ("Tail", 0.5, 1.03),
    ):
        limb(bone, (0, y, z), (0, y + 0.06, z + 0.08), 0.05, 0.2, color=HORN, blend=0.02)
    for side, x in ((".L", 1), (".R", -1)):
        blob("Head", (0.08 * x, -0.4, 1.79), 0.022, BLACK, 0.02, operation="SUBTRACT")
        blob("Head", (0.12 * x, -0.17, 1.9), 0.105, blend=0.04)
        blob("Head", (0.125 * x, -0.205, 1.895), 0.085, WHITE, 0.005)
        blob("Head", (0.125 * x, -0.285, 1.9), 0.042, BLACK, 0.003, operation="PAINT")
        blob("Head", (0.24 * x, -0.17, 1.73), 0.06, PINK, 0.05, operation="PAINT", influence=0.6)
        limb("Head", (0.17 * x, 0.03, 2), (0.27 * x, 0.08, 2.18), 0.05, 0.3, color=BELLY, blend=0.02)
        limb("Head", (0.08 * x, -0.39, 1.68), (0.08 * x, -0.395, 1.655), 0.02, 0.4, color=WHITE, blend=0)
        for rise, reach in ((0.2, 0.2), (0.04, 0.24), (-0.1, 0.16)):
            limb(
                "Chest",
                ((0.14 + reach) * x, 0.4, 1.45 + rise),
                (0.12 * x, 0.22, 1.42),
                0.035,
                1,
                color=HORN,
                blend=0.09,
            )
        for name, radius in (("Arm", 0.085), ("Forearm", 0.068), ("Thigh", 0.14), ("Shin", 0.1)):
            rest = data_of(rig, Armature).bones[name + side]
            limb(rest.name, rest.head_local[:], rest.tail_local[:], radius, blend=0.05)
        blob(f"Forearm{side}", (0.475 * x, -0.11, 0.83), 0.07, blend=0.04)
        blob(f"Foot{side}", (0.17 * x, -0.07, 0.07), (0.11, 0.16, 0.07), kind="BOX", rounding=0.07)
        for spread in (-1, 0, 1):
            limb(
                f"Forearm{side}",
                (0.475 * x, -0.11 + 0.03 * spread, 0.8),
                (0.48 * x, -0.14 + 0.07 * spread, 0.71),
                0.026,
                blend=0.015,
            )
            blob(f"Foot{side}", (0.17 * x + 0.07 * spread, -0.23, 0.05), 0.05, blend=0.025)
            claw = Vector((0.17 * x + 0.075 * spread, -0.27, 0.04))
            limb(f"Foot{side}", claw[:], (claw + Vector((0, -0.04, -0.015)))[:], 0.025, 0.3, color=WHITE, blend=0)
        blob(f"Shin{side}", (0.17 * x, -0.19, 0.5), 0.06, BELLY, 0.04, operation="PAINT")
    props.collect("Dragon", rig.children)
    rig.hide_set(True)
    props.finish(3)
