"""Packs the grids of a run of frames, and the records that their cells list.

A frame's header describes its grid. A cell's texel holds the address of its list and the list's length. A list holds
its records side by side, and is padded to the number of slots with a record that reaches nowhere.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...problems import LimitError
from .atlas import WIDTH, Atlas, power_of_two
from .cells import Cells
from .fields import Features
from .records import Constant, Fields, RecordLayout

SLOT_STEP = 8

_NOWHERE = 1e9


class Room(NamedTuple):
    """Says how much the nodes must hold beyond what the rings need, so that they can stay as they are."""

    least_slots: int = 0
    most_slots: int = 1024
    slot_step: int = 1
    stores_all: bool = False  # No field becomes a constant.
    has_grid: bool = False


# EEVEE compiles every material again for a new structure, and holds all of a material's values in one uniform buffer.
EEVEE_ROOM = Room(least_slots=SLOT_STEP, most_slots=64, slot_step=SLOT_STEP, stores_all=True)


@dataclass(frozen=True)
class ListLayout:
    """Tells the nodes how to read the lists."""

    slots: int
    features: Features
    record: RecordLayout
    header: RecordLayout
    first_header: float
    has_grid: bool  # Otherwise the header itself points at the frame's only list.

    @property
    def structure(self) -> object:
        """Holds all that decides the nodes, as against their values."""
        return self.slots, sorted(self.features), self.record.structure, self.header.structure, self.has_grid

    @property
    def constants(self) -> dict[str, Constant]:
        return self.record.constants | self.header.constants | {"first_header": self.first_header}


class Listing(NamedTuple):
    """Says which records matter where, on each frame."""

    fields: Fields
    features: Features
    grids: list[Cells]
    grid_of_frame: Array


def list_size(slots: int, stride: int) -> int:
    """Returns the texels that a list takes. A list starts a row or fits within one, so a slot is a fixed step away."""
    return power_of_two(slots * stride) if slots * stride < WIDTH else -(-slots * stride // WIDTH) * WIDTH


def pack_lists(atlas: Atlas, listing: Listing, room: Room) -> ListLayout:
    grids = listing.grids
    longest = max(grid.lists.shape[1] for grid in grids)
    if longest > room.most_slots:
        raise LimitError(
            f"{longest:,} rings overlap in one place, and this render engine's nodes hold {room.most_slots:,}; "
            "shorten their range or their trails, fire fewer pulses"
        )
    slots = max(room.least_slots, -(-longest // room.slot_step) * room.slot_step)
    fields = _with_empty_record(listing.fields)
    record = RecordLayout.of(fields, fields if room.stores_all else ["origin"])

    lists, rows_of_grids = _distinct_lists(grids, max(slots, 1))
    size = list_size(lists.shape[1], record.stride)
    atlas.require(len(lists) * size)
    padded = np.pad(lists, ((0, 0), (0, size // record.stride - lists.shape[1])), constant_values=-1)
    addresses = atlas.add(record.texels(fields)[padded], min(size, WIDTH)) + size * np.arange(len(lists))
    pointers = np.column_stack([addresses, addresses, addresses, (lists >= 0).sum(axis=1)]).astype("f4")

    has_grid = room.has_grid or any(grid.numbers.size > 1 for grid in grids)
    if has_grid:
        # Z varies slowest, so that the cells of a floor lie together in memory.
        starts = [atlas.add(pointers[rows[grid.numbers.T]]) for grid, rows in zip(grids, rows_of_grids, strict=True)]
        headers = _grid_headers(grids, np.array(starts))
    else:
        chosen = [rows[grid.numbers.item()] for grid, rows in zip(grids, rows_of_grids, strict=True)]
        headers = {"list": pointers[chosen, :3], "count": pointers[chosen, 3]}
    headers = {name: values[listing.grid_of_frame] for name, values in headers.items()}
    header = RecordLayout.of(headers, headers if room.stores_all and len(listing.grid_of_frame) > 1 else ())
    first_header = atlas.add(header.texels(headers), header.stride) if header.places else 0.0
    return ListLayout(slots, listing.features, record, header, first_header, has_grid)


def _with_empty_record(fields: Fields) -> Fields:
    """Appends a copy of the first record that lies out of range. As a copy, it keeps constant fields constant."""
    extended = {
        name: np.concatenate([values, values[:1] if len(values) else np.zeros((1, *values.shape[1:]))])
        for name, values in fields.items()
    }
    away = extended["axis_x"][-1] + extended["axis_z"][-1] if "axis_x" in fields else np.array((1, 0, 0))
    extended["origin"][-1] = _NOWHERE * away
    return extended


def _distinct_lists(grids: list[Cells], slots: int) -> tuple[Array, list[Array]]:
    """Returns the lists of all the grids without repeats, and for each grid the rows that its own lists became."""
    ends = np.cumsum([len(grid.lists) for grid in grids])
    lists = np.full((ends[-1], slots), -1, "i4")
    for grid, end in zip(grids, ends, strict=True):
        lists[end - len(grid.lists) : end, : grid.lists.shape[1]] = grid.lists
    _, chosen, rows = np.unique(lists.view(f"V{4 * slots}").ravel(), return_index=True, return_inverse=True)
    return lists[chosen], np.split(rows, ends[:-1])


def _grid_headers(grids: list[Cells], starts: Array) -> Fields:
    shapes = np.array([grid.numbers.shape for grid in grids], float)
    scales = np.array([1 / grid.cell_size for grid in grids])
    return {
        "grid_scale": scales,
        "grid_offset": -scales * [grid.low for grid in grids],
        "last_cell": shapes - 1,
        "cell_strides": np.cumprod(shapes, axis=1) / shapes,
        "first_cell": starts,
    }
