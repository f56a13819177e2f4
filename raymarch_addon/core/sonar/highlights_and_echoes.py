"""Derives highlights and echoes, which are rings like any other, from the rings that cause them."""

import numpy as np

from ..arrays import Array
from .forms import FORMS
from .looks import BlendMode, Pattern
from .rings import is_turning, lifespan_of

_FLARE = 4.0  # times as bright as the mark that it leaves
_FLARE_WHITE = 0.35  # the share of white in it
_MARK_FADE = 0.6  # seconds
_MARK_RIM = 0.75


def highlight_looks(emitters: Array, bits: Array) -> Array:
    """Returns a wave for each emitter that only its highlights receive. It has no strength if there are none."""
    highlights = emitters.copy()
    highlights["strength"] *= bits != 0
    highlights["receivers"], highlights["through"] = bits, highlights["highlight_through"]
    highlights["trail_color"], highlights["use_trail_color"] = highlights["highlight_color"], True
    highlights["color"] = _FLARE * (highlights["highlight_color"] * (1 - _FLARE_WHITE) + _FLARE_WHITE)
    highlights["hold"], highlights["fade"] = highlights["highlight_hold"], _MARK_FADE
    highlights["amplitude"], highlights["rim"], highlights["blend_mode"] = 2, _MARK_RIM, BlendMode.MIX
    highlights["pattern"] = Pattern.NONE
    highlights["line_of_sight"] &= ~highlights["highlight_ignore_sight"]
    for name in ("shell", "fog", "ramp", "incidence", "pattern_life", "pattern_space", "selected"):
        highlights[name] = 0
    return highlights


def echoes_from(causes: Array, travel: Array, distance: Array, points: Array) -> Array:
    """Returns each ring's echo from the point that it touches after this `travel`, at this `distance`."""
    rings = causes.copy()
    rings["travelled"] -= travel
    rings["matrix"][:, :3, 3] = points
    left = np.clip((rings["range"] - distance) / np.maximum(rings["range"] * rings["falloff"], 1e-20), 0, 1)
    rings["strength"] *= left * left * (3 - 2 * left)
    return _echo_looks(rings)


def echo_lifespan(causes: Array) -> Array:
    """Returns how much further each ring travels while an echo of it lasts."""
    in_units_of_cause = np.where(is_turning(causes), causes["sweep_speed"] / np.maximum(causes["speed"], 1e-3), 1)
    return lifespan_of(_echo_looks(causes)) * in_units_of_cause


def _echo_looks(causes: Array) -> Array:
    """Returns an echo for each ring that has travelled as far as the ring itself, from the same place."""
    echoes = causes.copy()
    turns = is_turning(causes)
    with np.errstate(divide="ignore", invalid="ignore"):
        per_unit = np.where(turns, np.nan_to_num(causes["speed"] / causes["sweep_speed"], posinf=0), 1)
    echoes["travelled"] *= per_unit
    # A sweep comes round once in each turn.
    echoes["interval"] = np.where(turns & (per_unit > 0), 2 * np.pi * per_unit, causes["interval"])
    echoes["strength"] *= causes["echo_strength"]
    echoes["form"], echoes["range"], echoes["falloff"] = FORMS["SPHERE"].number, causes["echo_range"], 1
    for name in ("trail_length", "edge_length", "pattern_life"):
        length = np.where((causes[name] > 0) & ~turns, causes[name], causes["interval"])
        echoes[name] = np.minimum(length, causes["echo_range"])
    for name in ("hold", "fade", "held", "faded", "line_of_sight", "noise", "selected"):
        echoes[name] = 0
    return echoes
