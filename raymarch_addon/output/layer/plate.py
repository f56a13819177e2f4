"""Draws one flat picture of the layer: in tiles, with several samples a pixel."""

from collections.abc import Callable, Collection, Generator, Sequence
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, lengths
from ...core.frame import Frame
from ...core.rect import Rect
from ...core.sampling import Sample
from ...core.view import View
from ...core.world.meshes import Meshes
from ...render.gpu.accumulator import Accumulator
from ...render.gpu.context import main_shaders
from ...render.gpu.device import isolated_gpu_state
from ...render.renderer import CROP_OVERLAP, Renderer
from .passes import DATA, LAYER, MATTE, SHAPES, SONAR

NO_SHAPE = 1e10  # the depth that Blender gives the background
_TILE_PIXELS = 1024  # along a side: small enough for any GPU's memory and watchdog
_TILES_TOGETHER = 12  # a whole 4K frame

Pictures = dict[str, Array]
Drawing = Generator[float, None, Pictures]


class Exposure(NamedTuple):
    """Holds all that one sample of each pixel sees."""

    sample: Sample
    frame: Frame
    view: View
    meshes: Meshes

    def load_meshes(self) -> Meshes:
        return self.meshes


def blank_pictures(names: Collection[str], area: Rect) -> Pictures:
    pictures = {name: np.zeros((area.height, area.width, 4), "f4") for name in names}
    if DATA in pictures:
        pictures[DATA][..., 3] = NO_SHAPE
    return pictures


def ray_lengths(view: View) -> Array:
    """Returns how far each pixel's ray travels per unit of depth."""
    x, y = np.meshgrid(*(np.arange(side, dtype="f4") + 0.5 for side in view.size))
    return lengths(np.stack([x, y, np.ones_like(x)], axis=-1) @ view.rays()[1].T.astype("f4"))


def draw_plate(
    exposures: Sequence[Exposure], area: Rect, names: Collection[str], mist_at: Callable[[Array], Array] | None
) -> Drawing:
    """Draws the named pictures of an area of the exposures' views. The matte gets only its mist and coverage."""
    pictures = blank_pictures(names, area)
    rects = _tile_rects(area)
    pad = 0 if rects == [exposures[0].view.rect] else CROP_OVERLAP
    # Pruning and shadow maps follow the exposure, so tiles take each exposure together, as many as memory allows.
    is_still = len({exposure.frame for exposure in exposures}) == 1
    together = 1 if is_still else _TILES_TOGETHER
    renderer = Renderer(main_shaders(), is_for_one_frame=is_still)
    try:
        for first in range(0, len(rects), together):
            batch = rects[first : first + together]
            # All have the first's size, so that they share the renderer's targets.
            padded = [rects[0]._replace(x=rect.x, y=rect.y).grown(pad) for rect in batch]
            tiles = [_Tile(renderer, slot, rect, names, mist_at, len(exposures)) for slot, rect in enumerate(padded)]
            for step, (exposure, tile) in enumerate(product(exposures, tiles)):
                yield (first + step / len(exposures)) / len(rects)
                with isolated_gpu_state():
                    tile.expose(exposure)
            for rect, tile in zip(batch, tiles, strict=True):
                for name, pixels in tile.pictures().items():
                    pictures[name][rect.slices_in(area)] = pixels[rect.slices_in(tile.rect)]
    finally:
        renderer.device.release()
    return pictures


class _Tile:
    """Sums the exposures of one rectangle."""

    def __init__(
        self,
        renderer: Renderer,
        slot: int,
        rect: Rect,
        names: Collection[str],
        mist_at: Callable[[Array], Array] | None,
        exposures: int,
    ) -> None:
        self.rect = rect
        self._renderer, self._names, self._mist_at, self._exposures = renderer, names, mist_at, exposures
        summed = [name for name in (LAYER, SONAR, SHAPES) if name in names]
        self._totals = {name: Accumulator(renderer.device, f"{name} {slot}") for name in summed}
        self._pictures = blank_pictures({MATTE} if mist_at else (), rect)

    def expose(self, exposure: Exposure) -> None:
        device, view, height = self._renderer.device, exposure.view.cropped(*self.rect), exposure.view.size[1]
        layer = self._renderer.draw(
            exposure.frame, view, exposure.load_meshes, sample=exposure.sample, full_height=height
        )
        if self._exposures == 1 and set(self._names) == {LAYER}:
            self._totals, self._pictures = {}, {LAYER: device.read(layer.color)}
            return
        self._totals[LAYER].add(layer.color)
        for name, paint in ((SONAR, layer.paint_sonar), (SHAPES, layer.paint_shapes)):
            if name in self._totals:
                part = device.target("painted pass", view.size)
                device.clear(part)
                paint(part)
                self._totals[name].add(part)
        if self._mist_at or (DATA in self._names and DATA not in self._pictures):
            part = device.target("pass", view.size, "RGBA32F")
            device.draw("data", [part], layer.visibility.values(device))
            data = device.read(part)
            self._pictures.setdefault(DATA, data)  # like Blender's own, depth and normals come from one sample
            if self._mist_at:
                share = (data[..., 3] < NO_SHAPE) / self._exposures
                self._pictures[MATTE][..., 1] += share * self._mist_at(data[..., 3] * ray_lengths(view))
                self._pictures[MATTE][..., 2] += share
        device.finish(self._totals[LAYER].total)  # keeps the queue short, so that Esc is heard

    def pictures(self) -> Pictures:
        read = self._renderer.device.read
        return self._pictures | {name: read(total.total) / total.count for name, total in self._totals.items()}


def _tile_rects(area: Rect) -> list[Rect]:
    """Returns nearly equal tiles that cover it."""
    if not area.width or not area.height:
        return []
    width, height = (ceil(side / ceil(side / _TILE_PIXELS)) for side in area[2:])
    return [
        Rect(x, y, width, height).within(area)
        for y in range(area.y, area.y + area.height, height)
        for x in range(area.x, area.x + area.width, width)
    ]
