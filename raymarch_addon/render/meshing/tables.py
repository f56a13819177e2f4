"""Holds the tables that the mesher's passes share, and reads back those of several jobs at once."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from gpu.types import GPUTexture

from ...core.arrays import Array
from ...core.rect import Rect
from ..gpu.constants import FIRST_RUN_SUM, SCAN_SHIFT, WIDE_TABLE_SHIFT
from ..gpu.context import main_shaders
from ..gpu.device import Device, Values, isolated_gpu_state
from ..gpu.variants import Features

_WIDTH = 1 << WIDE_TABLE_SHIFT
_RUN = 1 << SCAN_SHIFT

Result = TypeVar("Result")
TableFormat: TypeAlias = Literal["R32F", "RGBA32F"]


class Download(NamedTuple):
    """Asks for the first texels of a table."""

    table: GPUTexture
    texels: int


# A job yields the tables that it waits for, and is sent their rows of RGBA.
Job: TypeAlias = Generator[list[Download], list[Array], Result]


@contextmanager
def meshing_device() -> Iterator[Device]:
    """Gives a device on the main thread, and frees its memory at the end."""
    device = Device(main_shaders())
    try:
        yield device
    finally:
        device.release()


class Tables:
    """Binds each table for the passes by its name: `t_name` to fetch from it, and `i_name` to write it."""

    def __init__(self, device: Device, values: Values) -> None:
        self.device = device
        self.values = dict(values)
        self._tables: dict[str, GPUTexture] = {}

    def __getitem__(self, name: str) -> GPUTexture:
        return self._tables[name]

    def __setitem__(self, name: str, table: GPUTexture) -> None:
        self._tables[name] = self.values[f"t_{name}"] = self.values[f"i_{name}"] = table

    def __delitem__(self, name: str) -> None:
        del self._tables[name], self.values[f"t_{name}"], self.values[f"i_{name}"]

    def add(self, name: str, texels: int, layout: TableFormat = "RGBA32F") -> None:
        self[name] = self.device.new_texture("mesh", (_WIDTH, _height(texels)), layout)

    def upload(self, name: str, rows: Array) -> None:
        """Adds a table of single values, or of rows of RGBA."""
        padded = np.zeros((_WIDTH * _height(len(rows)), *rows.shape[1:]), "f4")
        padded[: len(rows)] = rows
        self[name] = self.device.upload(padded.reshape(-1, _WIDTH, *rows.shape[1:]))

    def reserve(self, name: str, texels: int, layout: TableFormat = "RGBA32F", *, kept: int = 0) -> None:
        """Makes sure that a table is this long. If it has to grow, its first `kept` texels move with it."""
        old = self._tables.get(name)
        if old is None or old.height * _WIDTH < texels:
            self.add(name, texels, layout)
            if old is not None and kept:
                _copy_rows(self.device, Download(old, kept), self[name], 0)

    def swap(self, first: str, second: str) -> None:
        self[first], self[second] = self[second], self[first]

    def run(self, name: str, items: int, features: Features = frozenset(), cost: int = 1, **values: object) -> None:
        # Uniforms are floats, which hold a large count exactly only in two parts.
        values = {**self.values, "u_item_count": divmod(items, _WIDTH), **values}
        self.device.compute(name, items, values, features=features, cost=cost)

    def run_counting(self, name: str, items: int, features: Features = frozenset(), cost: int = 1) -> Download:
        """Runs a pass that stores a count for each item, and sums those as shaders/meshing/sums.glsl describes.

        Returns the request for their total.
        """
        runs = ceil(items / _RUN)
        long_runs = ceil(runs / _RUN)
        # It is rounded up so that a float holds it exactly.
        first_count = self.values["u_first_count"] = FIRST_RUN_SUM + long_runs * _RUN
        self.reserve("sums", first_count + items)
        self.run(name, items, features, cost)
        tiers = (first_count, items, _RUN, FIRST_RUN_SUM), (FIRST_RUN_SUM, runs, _RUN, 1), (1, long_runs, long_runs, 0)
        for first, count, length, totals in tiers:
            values = {"u_first_value": first, "u_value_count": count, "u_run_length": length, "u_first_total": totals}
            self.run("sum", ceil(count / length), frozenset(), length, **values)
        return Download(self["sums"], 1)


def counted(total: Download) -> "Job[int]":
    (rows,) = yield [total]
    return int(rows[0, 0])


def run_together(device: Device, jobs: "Sequence[Job[Result]]") -> Generator[float, None, list[Result]]:
    """Runs the jobs in step, with one read-back for all that they wait for. Yields their progress."""
    results: dict[int, Result] = {}
    answers: dict[int, list[Array]] = {}
    progress = 0.0
    while True:
        requests: dict[int, list[Download]] = {}
        for number, job in enumerate(jobs):
            if number not in results:
                try:
                    requests[number] = job.send(answers[number]) if number in answers else next(job)
                except StopIteration as done:
                    results[number] = done.value
        if not requests:
            return [results[number] for number in range(len(jobs))]
        tables = iter(download(device, [request for own in requests.values() for request in own]))
        answers = {number: [next(tables) for _ in own] for number, own in requests.items()}
        progress += (1 - progress) / 6
        yield progress


def download(device: Device, requests: Sequence[Download]) -> list[Array]:
    """Returns the rows of RGBA of each request, from one read-back.

    They go through a draw, since Blender's barrier after a dispatch covers fetches in shaders, but not downloads.
    """
    starts = np.cumsum([0, *(ceil(request.texels / _WIDTH) for request in requests)]).tolist()
    width = min(max(request.texels for request in requests), _WIDTH)
    gathered = device.new_texture("mesh", (max(width, 1), max(starts[-1], 1)), "RGBA32F")
    for request, start in zip(requests, starts, strict=False):
        _copy_rows(device, request, gathered, start)
    rows = device.read(gathered).reshape(-1, 4)
    return [rows[start * width :][: request.texels] for request, start in zip(requests, starts, strict=False)]


def _copy_rows(device: Device, source: Download, target: GPUTexture, first_row: int) -> None:
    if source.texels:
        region = Rect(0, first_row, min(source.texels, _WIDTH), ceil(source.texels / _WIDTH))
        with isolated_gpu_state():
            device.blend(source.table, target, "NONE", region=region, corner=(0, first_row))


def _height(texels: int) -> int:
    """Returns an odd height above one. Some drivers compile a shader again when a size becomes a power of two."""
    return max(ceil(texels / _WIDTH) | 1, 3)
