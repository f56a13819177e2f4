"""Works out when the first and the latest crest passed a point. Times are in seconds from the tables' first frame."""

from ...core.sonar.tables.fields import Feature
from ..nodes.formulas import Value, Values, math, mix, scaled, separate
from .slots import Reduction, Slot
from .wavefront import Location, angle_from_heading, emitter_axes, locate

NEVER = 1e8
_PENALTY = 10 * NEVER


def _arrival(slot: Slot) -> tuple[Location, Value, Value]:
    """Returns the point's location, the time at which the first crest gets there, and whether the ring misses it."""
    ring = slot.ring
    location = locate(ring, slot.features, slot.point["Position"])
    misses = location.distance > ring["range"]
    if Feature.BEAM in slot.features:
        misses += angle_from_heading(ring, location.travel) > ring["half_angle"]
    return location, math("MULTIPLY_ADD", location.progress, ring["pace"], ring["departure"]), misses


def _keep_first(slot: Slot) -> Values:
    _, arrival, misses = _arrival(slot)
    if Feature.ENDLESS in slot.features:  # A continuous wave has reached all of its range.
        arrival = math("MINIMUM", arrival, math("MULTIPLY_ADD", slot.ring["lap"] < 1e-12, _PENALTY, slot.point["Now"]))
    return {"Arrival": math("MINIMUM", slot.before["Arrival"], math("MULTIPLY_ADD", misses, _PENALTY, arrival))}


def _keep_latest(slot: Slot) -> Values:
    location, arrival, misses = _arrival(slot)
    age = slot.point["Now"] - arrival
    if Feature.ENDLESS in slot.features:  # A pulse's lap is 0, which snaps to 0.
        age = math("MAXIMUM", age - math("SNAP", age, slot.ring["lap"]), (slot.ring["lap"] < 1e-12) * -_PENALTY)
    age = math("MAXIMUM", age, (misses + (age < 0)) * _PENALTY)
    before = slot.before
    return {
        "Age": math("MINIMUM", before["Age"], age),
        "Direction": mix(before["Direction"], _direction(slot, location), age < before["Age"]),
    }


def _direction(slot: Slot, location: Location) -> Value:
    if Feature.FORM not in slot.features:
        return math("NORMALIZE", location.offset)
    x, y, z = (scaled(*pair) for pair in zip(emitter_axes(slot.ring), separate(location.travel), strict=True))
    outwards = math("NORMALIZE", x + y + z)
    if Feature.TURNING not in slot.features:
        return outwards
    return mix(outwards, math("CROSS_PRODUCT", slot.ring["axis_z"], outwards), slot.ring["is_turning"])


FIRST = Reduction("First", _keep_first, {"Arrival": NEVER}, texels_at_once=12)
LATEST = Reduction("Latest", _keep_latest, {"Age": NEVER, "Direction": (0, 0, 0)})
