"""Keeps the groups that add the rings to a shader current, for each frame of one render."""

from dataclasses import replace
from functools import cached_property
from itertools import cycle
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Array
from ...core.problems import LimitError
from ...core.sonar.rings import RING
from ...core.sonar.sonar import Sonar
from ...core.world.meshes import bits_of
from ...render.gpu.context import main_shaders
from ...render.gpu.device import Device, isolated_gpu_state
from ...render.sonar.lookups import draw_lookups
from ...scene.access import set_array
from ...scene.sonar.speed import fps_of
from ...scene.world.cameras import shutter_span
from ..native_shapes.stand_ins import link_attribute
from ..nodes.formulas import (
    SHADER,
    add_node,
    call,
    clamp,
    finish_group,
    group_inputs,
    new_group,
    nodes_out,
    outputs_of,
    scaled,
)
from ..renders import edits
from ..renders.moment import Moment
from .constants import Shutter, ring_constants
from .frame_nodes import OUTPUTS, Structure, frame_group
from .ring_nodes import Images
from .shares import SHARES

# Under Persistent Data, Cycles knows an image by its address, which Blender reuses, and by how it is looked up.
_extensions = cycle(("EXTEND", "CLIP"))


# Cycles samples a surface as a lamp if its Strength is above a half, whatever its colour. Rings are wide and dim, so
# bounced rays find them well enough, and a list of all the scene's triangles would cost far more.
_STRENGTH = 1 / 64
_FRAME_NODE = "Frame"


class RingNodes:
    """The rings stand behind a group of their own, so that a new frame edits no material."""

    def __init__(self, engine: str) -> None:
        self._engine = engine
        self._structure = Structure()
        self._links: dict[int, int] = {}
        self._frames: list[list[Any]] = []  # the data of the last two; the depsgraph still points at the earlier one
        self._sonar = Sonar(np.zeros(0, RING))

    @cached_property
    def _rings(self) -> Any:
        return edits.add_shading(new_group(".Native Sonar", SHADER, {}, OUTPUTS))

    @cached_property
    def for_opaque(self) -> Any:
        return _surface_group(self._rings, is_clear=False)

    @cached_property
    def for_clear(self) -> Any:
        return _surface_group(self._rings, is_clear=True)

    @cached_property
    def for_world(self) -> Any:
        return _world_group(self._rings)

    def read(self, now: Moment) -> None:
        """Takes all that `write` needs from the depsgraph, and edits nothing."""
        self._sonar = replace(now.frame.sonar or Sonar(np.zeros(0, RING)), is_in_meshes=True)
        if self._sonar.native_excess:
            raise LimitError(f"{now.scene.name}: {self._sonar.native_excess}")
        if self._sonar.rings["line_of_sight"].any():
            _ = now.meshes

    def write(self, now: Moment) -> None:
        sonar, depsgraph = self._sonar, now.depsgraph
        device = Device(main_shaders())
        try:
            with isolated_gpu_state():
                lookups = draw_lookups(device, now.frame, sonar, lambda: now.meshes)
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

        self._mark_links(depsgraph, now.links_of_objects)
        self._show(groups[0])
        self._frames.append([*groups, sections, panoramas, pattern_images])
        if len(self._frames) > 2:
            bpy.data.batch_remove(self._frames.pop(0))

    def _show(self, frame_group: Any) -> None:
        if _FRAME_NODE in self._rings.nodes:
            self._rings.nodes[_FRAME_NODE].node_tree = frame_group
        else:
            node = add_node(self._rings, "ShaderNodeGroup", name=_FRAME_NODE, node_tree=frame_group)
            finish_group(self._rings, outputs_of(node))

    def _mark_links(self, depsgraph: Any, links: dict[int, int]) -> None:
        """On the evaluated copies too, since tagging the objects would reset their simulations."""
        for item in bpy.data.objects:
            if item.session_uid in links or item.session_uid in self._links:
                bits = bits_of(np.array(links.get(item.session_uid, 0)))
                for copy in (item, item.evaluated_get(depsgraph)):
                    edits.set_properties(copy, {link_attribute(bit): 1.0 for bit in bits})
        self._links = links


def _shutter(scene: Any) -> Shutter:
    if not scene.render.use_motion_blur:
        return Shutter()
    opens, closes = shutter_span(scene)
    return Shutter((opens - scene.frame_float) / fps_of(scene), (closes - opens) / fps_of(scene))


def _image(pixels: Array) -> Any:
    height, width = pixels.shape[:2]
    image = edits.add_shading(
        bpy.data.images.new(".Native Sonar", width, height, alpha=True, float_buffer=True, is_data=True)
    )
    image.alpha_mode, image.use_half_precision = "CHANNEL_PACKED", False
    set_array(image.pixels, np.ascontiguousarray(pixels, "f4").ravel())
    return image


def _surface_group(rings: Any, *, is_clear: bool) -> Any:
    """Holes stay holes. A material without any gets no Transparent BSDF, which would slow its shadows down."""
    inputs = {"Shader": "Shader"} | dict.fromkeys(SHARES, "Float")
    tree = edits.add_shading(new_group(".Native Sonar Surface", SHADER, inputs, {"Shader": "Shader"}))
    given, wave = group_inputs(tree), call(tree, rings)
    # What shows through glass is dark already.
    darkness = wave["Darkness"] * (1 - wave["Revealed"]) * (1 - given["Glass"])
    receives = 1 - given["Holdout"]
    mixed = {0: (1 - wave["Uncovered"] * (1 - darkness)) * receives, 1: given["Shader"]}
    light = scaled(wave["Light"], receives)
    if is_clear:
        clear = clamp(given["Clear"])
        mixed[2] = nodes_out(tree, "ShaderNodeBsdfTransparent", {"Color": clear})[0]
        light = scaled(light, 1 - clear)
    emission = nodes_out(tree, "ShaderNodeEmission", {"Color": light * (1 / _STRENGTH), "Strength": _STRENGTH})[0]
    surface = nodes_out(tree, "ShaderNodeMixShader", mixed)[0]
    return finish_group(tree, {"Shader": nodes_out(tree, "ShaderNodeAddShader", {0: surface, 1: emission})[0]})


def _world_group(rings: Any) -> Any:
    """Darkens the sky where it is seen. It still lights what the waves reveal."""
    tree = edits.add_shading(new_group(".Native Sonar World", SHADER, {"Shader": "Shader"}, {"Shader": "Shader"}))
    path = outputs_of(add_node(tree, "ShaderNodeLightPath"))
    is_seen = clamp(path["Is Camera Ray"] + path["Is Singular Ray"] + path["Is Transmission Ray"])
    inputs = {0: is_seen * call(tree, rings)["Darkness"], 1: group_inputs(tree)["Shader"]}
    return finish_group(tree, {"Shader": nodes_out(tree, "ShaderNodeMixShader", inputs)[0]})
