"""Checks that a farm's bake of the layer still fits the frames that are rendered. Blender itself would not object."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.types import Object, Scene

from ...core.problems import RaymarchError
from ..renders.main_thread import Steps
from ..renders.stage import Stage
from . import compositor, graph, group
from .stage import composited_area

if TYPE_CHECKING:
    from ..renders.moment import Moment

BAKED_SIZE = "raymarch_baked_size"  # on a baked group; version 0.2.0 recorded none

_FRAME_NUMBER = re.compile(r"\d+(?=\.exr$)")
_REMEDY = "bake again, or press Render Live Again"


class BakedLayerStage(Stage):
    def __init__(self, scene: Scene) -> None:
        nodes = [node for node in compositor.active_nodes(scene) if group.is_baked(graph.group_of(node))]
        groups = [graph.group_of(node) for node in nodes if graph.view_layer_of(node, scene).use]
        sequences = [(own, image) for own in groups for image in group.images_of(own).values()]
        self._paths = [bpy.path.abspath(image.filepath, library=image.library) for _, image in sequences]
        self._sizes = {tuple(own[BAKED_SIZE]) for own in groups if own.get(BAKED_SIZE)}
        timings = [group.timing_of(node) for own in groups for node in own.nodes if node.type == "IMAGE"]
        self._ranges = {range(own["frame_start"], own["frame_start"] + own["frame_duration"]) for own in timings}

    def read(self, now: "Moment", camera: Object) -> None:
        name, frame, size = now.scene.name, now.scene.frame_current, tuple(composited_area(now.evaluated_scene)[2:])
        for frames in self._ranges:
            if frame not in frames:
                raise RaymarchError(f"{name}: its bake has only frames {frames[0]} to {frames[-1]}; {_REMEDY}")
        for width, height in self._sizes - {size}:
            raise RaymarchError(f"{name}: its bake is {width} x {height}, and the render is not; {_REMEDY}")
        for path in (Path(_FRAME_NUMBER.sub(f"{frame:04}", own)) for own in self._paths):
            if not path.exists():
                raise RaymarchError(f"{name}: files of its bake are missing from {path.parent}; {_REMEDY}")

    def write(self, now: "Moment") -> Steps:
        yield from ()
