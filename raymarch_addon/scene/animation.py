"""Looks into an object's keys, NLA strips and drivers."""

from collections.abc import Iterable, Iterator

from bpy.types import AnimData, FCurve, Material, NlaStrip, NodeTree, Object, ParticleSettings, PoseBone

from .. import compat


def playing_strips(animation: AnimData | None) -> Iterator[NlaStrip]:
    if not animation or not animation.use_nla:
        return
    tracks = animation.nla_tracks
    for track in [track for track in tracks if track.is_solo] or [track for track in tracks if not track.mute]:
        yield from _clips(track.strips)


def _clips(strips: Iterable[NlaStrip]) -> Iterator[NlaStrip]:
    for strip in strips:
        if not strip.mute:
            yield from _clips(strip.strips) if strip.type == "META" else (strip,)


def plays_own_action(animation: AnimData) -> bool:
    """Returns False in tweak mode, where the active action belongs to a strip, and while an NLA track is solo."""
    solo = animation.use_nla and any(track.is_solo for track in animation.nla_tracks)
    return not (animation.use_tweak_mode or solo)


def curve_in(curves: Iterable[FCurve], path: str) -> FCurve | None:
    for curve in curves:
        if curve.data_path == path and not curve.mute and not (curve.group and curve.group.mute):
            return curve
    return None


def animated_paths(owner: Object | Material | NodeTree | ParticleSettings) -> set[str]:
    animation = owner.animation_data
    if not animation:
        return set()
    users: list[AnimData | NlaStrip] = [animation, *playing_strips(animation)]
    return {curve.data_path for curves in (animation.drivers, *map(compat.fcurves_of, users)) for curve in curves}


def rides_on_simulation(item: Object) -> bool:
    """Tells whether a simulated rigid body moves the object: itself, or one above it by parents and constraints."""
    found, waiting = {item}, [item]
    while waiting:
        mover = waiting.pop()
        if mover.rigid_body and mover.rigid_body.type == "ACTIVE":
            return True
        constraints = [*mover.constraints, *(own for bone in _bones_of(mover) for own in bone.constraints)]
        above = {own for own in (mover.parent, *(getattr(own, "target", None) for own in constraints)) if own} - found
        found |= above
        waiting += above
    return False


def _bones_of(item: Object) -> Iterable[PoseBone]:
    return item.pose.bones if item.pose else ()


def can_move(candidate: Object | None) -> bool:
    """Tells whether the object's place may differ between frames."""
    while candidate:
        keyed = any(not path.startswith("raymarch.") for path in animated_paths(candidate))
        follows_data = candidate.parent and (candidate.parent_type != "OBJECT" or candidate.parent.type == "CURVE")
        is_simulated = candidate.rigid_body and candidate.rigid_body.type == "ACTIVE"
        if keyed or follows_data or is_simulated or candidate.constraints:
            return True
        candidate = candidate.parent
    return False
