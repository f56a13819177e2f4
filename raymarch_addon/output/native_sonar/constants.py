"""The numbers that a frame's rings give their nodes, and which parts of the ring's group they need at all."""

from math import tau
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.sonar.looks import Pattern, PatternSpace
from ...core.sonar.rings import period_of
from ...core.sonar.sonar import Sonar
from ...render.sonar.lookups import Lookups

Constants = dict[str, Array]  # a value or a vector for each ring

PATTERNS = [pattern for pattern in Pattern if pattern not in {Pattern.NONE, Pattern.OUTLINES}]


class Shutter(NamedTuple):
    """In seconds, from the frame's own moment."""

    opens: float = 0.0
    length: float = 0.0


def ring_constants(sonar: Sonar, lookups: Lookups, shutter: Shutter) -> Constants:
    """A name that starts with `has_` or `is_` is 1 for the rings that use that part of the group, and 0 for others."""
    rings, table = sonar.rings, sonar.table(np.zeros(3))
    count, turns = len(rings), table["is_turning"] != 0
    period = np.where(turns, 1, table["interval"])
    per_second = np.where(turns, rings["sweep_speed"], rings["speed"]) / period_of(rings)
    rows = (2 * np.arange(count) + 0.5) / (2 * count)
    spots = max(lookups.spots.max(initial=0) + 1, 1)
    zeros = np.zeros(count)
    constants = {name: table[name] for name in table.dtype.names or ()}
    constants |= {
        "fade_start": np.minimum(table["fade_start"], table["range"] * (1 - 1e-5) - 1e-9),
        "per_period": 1 / period,
        "start": -table["travelled"] / period - per_second * shutter.opens,
        "blur": -per_second * shutter.length,
        "column_scale": np.column_stack([0.5 / np.sqrt(table["extent"]), zeros, zeros]),
        "light_row": np.column_stack([zeros + 0.5, rows, zeros]),
        "wake_row": np.column_stack([zeros + 0.5, rows + 1 / (2 * count), zeros]),
        "opacity": 1 - table["is_additive"],
        "flat_start": 0.5 * np.minimum(table["interval"], table["range"]) + 1e-9,
        "eye": lookups.eyes,
        "panorama_height": zeros + 1 / spots,
        "panorama_middle": (lookups.spots + 0.5) / spots,
        "panorama_texel": zeros + tau / lookups.panoramas.shape[1],
        "pattern_share": np.minimum(table["pattern_width"] / table["pattern_spacing"], 1),
        "pattern_image_height": zeros + 1 / max(len(sonar.pattern_images), 1),
        "pattern_image_index": table["pattern_image"] - 1,
    }
    has_pattern = np.isin(rings["pattern"], PATTERNS) & (
        (rings["pattern"] != Pattern.IMAGE) | (rings["pattern_image"] > 0)
    )
    switches = {
        "has_form": rings["form"] != 0,
        "has_beam": table["half_angle"] >= 0,
        "is_endless": ~rings["is_pulse"],
        "is_turning": turns,
        "has_dark_start": (table["spread"][:, 0] == 0) * sonar.darkness,
        "has_blur": constants["blur"] != 0,
        "has_noise": rings["noise"] > 0,
        "has_shading": rings["incidence"] + rings["rim"] > 0,
        "has_sight": lookups.spots >= 0,
        "has_thin": lookups.has_thin,
        "has_pattern": has_pattern,
        "has_darkness": zeros + (sonar.darkness > 0),
        **{f"is_{pattern.name.lower()}": has_pattern & (rings["pattern"] == pattern) for pattern in PATTERNS},
        **{f"is_in_{space.name.lower()}": has_pattern & (rings["pattern_space"] == space) for space in PatternSpace},
    }
    return {name: values.astype(float) for name, values in (constants | switches).items()}


def features_of(constants: Constants) -> frozenset[str]:
    return frozenset(name for name, values in constants.items() if name.startswith(("has_", "is_")) and values.any())
