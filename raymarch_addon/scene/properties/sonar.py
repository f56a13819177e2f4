"""Declares `Object.raymarch.sonar`, the settings of an emitter."""

from math import pi
from typing import TYPE_CHECKING

from bpy.types import Collection, Image, Object, PropertyGroup, Texture
from mathutils import Color

from ...core.sonar.forms import FORMS
from ...core.sonar.looks import BlendMode, Mode, Pattern, PatternSpace
from ..tracking.frame_range import follow_scene_range
from . import declare
from .declare import depending_on, enum_items, with_properties

_MODES = {Mode.CONTINUOUS: "Endless rings", Mode.PULSES: "One ring each time it fires"}
_ANCHORS = [
    ("FIRED", "Where Fired", "A pulse spreads from where the emitter stood when it fired", 0),
    ("FOLLOW", "Follow", "A pulse moves along with the emitter", 1),
]
_FORMS = [(name, form.label, form.description, form.number) for name, form in FORMS.items()]
_PATTERNS = {
    Pattern.NONE: "Only the wave itself",
    Pattern.SCAN_LINES: "Parallel lines along the X axis",
    Pattern.GRID: "A grid along the axes",
    Pattern.CONTOURS: "Lines of equal height",
    Pattern.DOTS: "Lidar dots",
    Pattern.OUTLINES: "Lines at creases and silhouettes",
    Pattern.RANGE_RINGS: "Still rings around the emitter",
    Pattern.WIREFRAME: "The edges of a mesh's triangles",
    Pattern.IMAGE: "The bright parts of an image, tiled",
}
_PATTERN_SPACES = {
    PatternSpace.WORLD: "Fixed in the world",
    PatternSpace.EMITTER: "Moves and turns with the emitter",
    PatternSpace.OBJECT: "Moves and turns with each object that shows it",
}
_BLEND_MODES = enum_items({BlendMode.MIX: "Paint over the surface", BlendMode.ADD: "Add light to the surface"})


def _is_other_emitter(settings: PropertyGroup, candidate: Object) -> bool:
    return candidate.path_resolve("raymarch.role") == "EMITTER" and candidate != settings.id_data


@with_properties
class RaymarchSonar(PropertyGroup):
    if TYPE_CHECKING:
        id_data: Object

    mode: str = declare.choice(
        "Mode", "Whether it sends rings all the time, or when fired", enum_items(_MODES), keyable=False
    )
    mute: bool = declare.switch("Mute", "Hide its rings")
    look_from: Object | None = declare.pointer(
        "Look From",
        "Take the color, wave and pattern of another emitter",
        Object,
        poll=_is_other_emitter,
        then=depending_on("look_from", "raymarch.sonar.range"),
    )
    dependency: float = declare.dependency()

    pulse: float = declare.number(
        "Pulse", "Each key on this fires a pulse, and its value is the pulse's strength", 1, 2
    )
    anchor: str = declare.choice("Anchor", "Where a pulse spreads from", _ANCHORS, keyable=False)
    use_schedule: bool = declare.switch("Schedule", "Fire at regular intervals too", keyable=False)
    schedule_start: int = declare.integer("Start", "The frame of the first scheduled pulse", 1, keyable=False)
    schedule_every: float = declare.number(
        "Every", "Frames between scheduled pulses", 24, 240, min=0.01, step=100, keyable=False
    )
    schedule_count: int = declare.integer(
        "Count", "The number of scheduled pulses. Zero never stops", 0, min=0, keyable=False
    )
    use_markers: bool = declare.switch("Markers", "Fire at timeline markers too", keyable=False)
    marker_prefix: str = declare.text("Prefix", "Only markers whose names start with this fire a pulse", "ping")
    loop: bool = declare.switch(
        "Loop",
        "Wrap the waves, so that the frame after the last equals the first",
        keyable=False,
        then=follow_scene_range,
    )

    color: Color = declare.color("Color", "The color of the wave's leading edge", (0.0, 0.55, 1.0))
    use_trail_color: bool = declare.switch("Trail Color", "Give the trail and the pattern a color of their own")
    trail_color: Color = declare.color("Trail Color", "The color that the wave fades to", (0.0, 0.08, 0.6))
    trail_ramp: Texture | None = declare.pointer(
        "Ramp",
        "The color ramp of this texture colors the wave, from its crest to the end of its trail",
        Texture,
    )
    amplitude: float = declare.number(
        "Strength", "How strongly the wave covers a surface. At 2 its crest is opaque", 2, 4
    )
    glow: float = declare.number("Glow", "Multiplies the colors. Above 1, a Glare node makes them bloom", 1, 20)
    blend_mode: str = declare.choice("Blending", "How the wave meets the surface's own color", _BLEND_MODES)
    incidence: float = declare.factor(
        "Incidence", "Dim surfaces that face away from the emitter, so that they keep their form", 0
    )
    rim: float = declare.factor("Rim", "Dim surfaces that face the camera, so that silhouettes stand out", 0)
    shell: float = declare.factor("Shell", "Show the crest in the air, between the surfaces", 0)
    fog: float = declare.number(
        "Fog", "How strongly the wave glows inside the scene's volumes and smoke, in native renders", 0, 10
    )
    exponent: float = declare.number(
        "Sharpness", "Higher values give a thinner ring with a shorter trail", 6, 100, min=0.01
    )
    interval: float = declare.distance(
        "Spacing", "The distance between rings, and the length of a trail unless that is set", 1.2, 20
    )
    trail_length: float = declare.distance(
        "Trail Length", "How far the trail reaches behind the crest. Zero uses the Spacing", 0, 20
    )
    edge_length: float = declare.distance(
        "Edge Length", "How far the glow reaches ahead of the crest. Zero uses the Spacing", 0, 20
    )
    speed: float = declare.number("Speed", "How fast the wave travels", 1.5, 50, unit="VELOCITY")
    range: float = declare.distance("Range", "How far the wave reaches", 20, 200)
    falloff: float = declare.factor("Falloff", "The outer share of the range over which the wave fades", 0.5)
    hold: float = declare.number(
        "Hold", "How long a surface stays lit after a pulse's crest", 0, 10, subtype="TIME_ABSOLUTE"
    )
    fade: float = declare.number(
        "Fade", "How long a surface takes to go dark after the hold", 0, 10, subtype="TIME_ABSOLUTE"
    )

    form: str = declare.choice("Form", "The shape of the wave", _FORMS)
    angle: float = declare.angle("Angle", "The full width of the cone or sector", pi / 3, 2 * pi, max=2 * pi)
    softness: float = declare.factor("Softness", "The share of the angle over which the beam's edge fades", 0.25)
    sweep_speed: float = declare.angle("Turn Speed", "How far the radar beam turns each second", 2 * pi / 3, 4 * pi)
    noise: float = declare.distance("Noise", "How far the crest strays from its smooth form", 0, 2)
    noise_size: float = declare.distance("Noise Size", "The size of the bulges in the crest", 1, 10, min=1e-6)

    pattern: str = declare.choice("Pattern", "What the wave reveals as it passes", enum_items(_PATTERNS))
    pattern_space: str = declare.choice("Space", "What the pattern sticks to", enum_items(_PATTERN_SPACES))
    pattern_image: Image | None = declare.pointer("Image", "Its brightness times its alpha is the pattern", Image)
    pattern_spacing: float = declare.distance(
        "Pattern Size", "The distance between lines or dots, or the width of the image", 0.25, 5, min=1e-6
    )
    pattern_width: float = declare.distance("Width", "The width of the lines, or the radius of the dots", 0.025, 0.5)
    pattern_strength: float = declare.number("Pattern Opacity", "How strongly the pattern covers a surface", 1, 4)
    pattern_life: float = declare.distance(
        "Linger", "How far behind the crest the pattern shows, and the darkness is lifted. Zero uses the Spacing", 0, 20
    )

    highlights: Collection | None = declare.pointer(
        "Highlights", "This collection flares at the crest, and stays marked", Collection
    )
    highlight_color: Color = declare.color("Highlight Color", "The color of the marked objects", (1.0, 0.3, 0.02))
    highlight_hold: float = declare.number(
        "Marked For", "How long an object stays marked", 3, 20, subtype="TIME_ABSOLUTE"
    )
    highlight_through: float = declare.factor(
        "Show Through", "How strongly a mark shows through whatever hides it", 0.5
    )
    highlight_ignore_sight: bool = declare.switch(
        "Ignore Line of Sight", "Mark the objects even where something blocks the wave on its way to them"
    )

    echoes: Collection | None = declare.pointer(
        "Echoes", "Each object of this collection answers with a pulse of its own", Collection
    )
    echo_strength: float = declare.factor(
        "Echo Strength", "The strength of an echo, as a share of the wave that caused it", 0.7
    )
    echo_range: float = declare.distance("Echo Range", "How far an echo reaches", 4, 50)

    line_of_sight: bool = declare.switch("Line of Sight", "Let meshes and shapes block the wave")
    clearance: float = declare.distance(
        "Clearance", "The wave leaves whatever encloses the emitter within this distance, such as a shoe", 0.3, 2
    )
    shadow_softness: float = declare.angle(
        "Shadow Softness", "How widely the edges of the wave's shadows blur", 0, pi / 12, max=pi / 4
    )
    thin_size: float = declare.distance(
        "Thin Things", "Things narrower than this, such as grass and hair, block only half", 0.08, 0.5
    )
    ignore_carrier: bool = declare.switch(
        "Ignore Carrier", "The character whose rig carries the emitter casts no shadow", True
    )
    receivers: Collection | None = declare.pointer("Receivers", "Only this collection shows the rings", Collection)
    blockers: Collection | None = declare.pointer(
        "Blockers", "Only this collection blocks the line of sight", Collection
    )
