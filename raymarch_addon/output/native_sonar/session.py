"""Brings the materials up to date with each frame of one render."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.problems import LimitError, raise_fatal
from ...core.sonar.rings import RING
from ...core.sonar.sonar import Sonar
from ...core.world.meshes import bits_of
from ...render.gpu.context import main_shaders
from ...render.gpu.device import Device, own_state
from ...render.sonar.lookups import draw_lookups
from ...scene.reader import ReadOptions, SceneReader
from ...scene.sonar.speed import fps_of
from ...scene.world.cameras import shutter_span
from ..native_shapes.marks import MARK, is_stand_in, link_attribute
from .constants import Shutter, ring_constants
from .frame_nodes import Structure, frame_group
from .marks import added, clear_links
from .ring_nodes import Images
from .wrapping import Wrapper

# Under Persistent Data, Cycles knows an image by its address, which Blender reuses, and by how it is looked up.
_extensions = cycle(("EXTEND", "CLIP"))


class Session:
    def __init__(self, engine: str) -> None:
        self._engine = engine
        self._wrapper = Wrapper(engine)
        self._structure = Structure()
        self._links: dict[int, int] = {}
        self._frames: list[list[Any]] = []  # the data of the last two; the depsgraph still points at the earlier one

    def update(self, depsgraph: Any) -> None:
        reader = SceneReader(follows_time=False)
        frame = reader.read(depsgraph, depsgraph.scene, ReadOptions(allows_diagnostics=False))
        raise_fatal(frame.problems)
        sonar = replace(frame.sonar or Sonar(np.zeros(0, RING)), is_in_meshes=True)
        if sonar.native_excess:
            raise LimitError(sonar.native_excess)
        device = Device(main_shaders())
        try:
            with own_state():
                lookups = draw_lookups(
                    device, frame, sonar, lambda: reader.read_meshes(depsgraph, lambda item: not is_stand_in(item))
                )
        finally:
            device.release()

        constants = ring_constants(sonar, lookups, _shutter(depsgraph.scene_eval))
        needed, is_cycles = Structure.of(sonar, constants), self._engine == "CYCLES"
        # Cycles compiles in no time, and pays for every node. EEVEE is the other way round.
        self._structure = needed if is_cycles else self._structure.with_room_for(needed)
        covers = np.concatenate([pattern_image.covers for pattern_image in sonar.pattern_images] or [np.zeros((1, 1))])
        sections, panoramas, pattern_images = map(
            _image, (lookups.sections, lookups.panoramas, np.dstack([covers] * 4))
        )
        images = Images(sections, panoramas, pattern_images, next(_extensions), "Linear" if is_cycles else "Cubic")
        groups = frame_group(sonar, constants, self._structure, images)

        self._mark_links(depsgraph, reader.links_of_objects)
        self._wrapper.show(groups[0])
        self._wrap(depsgraph, has_darkness=sonar.darkness > 0)
        self._frames.append([*groups, sections, panoramas, pattern_images])
        if len(self._frames) > 2:
            bpy.data.batch_remove(self._frames.pop(0))

    def _wrap(self, depsgraph: Any, *, has_darkness: bool) -> None:
        evaluated: Any
        for evaluated in [data for data in depsgraph.ids if isinstance(data, bpy.types.Material)]:
            if MARK not in evaluated.original:
                self._wrapper.wrap_material(evaluated.original, evaluated)
        # The depsgraph has not seen this frame's native shapes yet.
        for item in depsgraph.scene.collection.objects:
            for material in filter(None, item.data.materials) if is_stand_in(item) else ():
                self._wrapper.wrap_material(material, material)
        for evaluated in [data for data in depsgraph.ids if has_darkness and isinstance(data, bpy.types.World)]:
            self._wrapper.wrap_world(evaluated.original, evaluated)

    def _mark_links(self, depsgraph: Any, links: dict[int, int]) -> None:
        """On the evaluated copies too, since tagging the objects would reset their simulations."""
        for item in bpy.data.objects:
            if item.session_uid in links or item.session_uid in self._links:
                for copy in (item, item.evaluated_get(depsgraph)):
                    clear_links(copy)
                    for bit in bits_of(np.array(links.get(item.session_uid, 0))):
                        copy[link_attribute(bit)] = 1.0
        self._links = links


def _shutter(scene: Any) -> Shutter:
    if not scene.render.use_motion_blur:
        return Shutter()
    opens, closes = shutter_span(scene)
    return Shutter((opens - scene.frame_float) / fps_of(scene), (closes - opens) / fps_of(scene))


def _image(pixels: Array) -> Any:
    height, width = pixels.shape[:2]
    image = added(bpy.data.images.new(".Native Sonar", width, height, alpha=True, float_buffer=True, is_data=True))
    image.alpha_mode, image.use_half_precision = "CHANNEL_PACKED", False
    image.pixels.foreach_set(np.ascontiguousarray(pixels, "f4").ravel())
    return image
