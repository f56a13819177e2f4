"""Runs our own depth pass, for renders, for viewports that have no depth, and for shadows and line of sight."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import gpu
import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUTexture, GPUVertBuf

from ...core.arrays import Array
from ...core.sampling import Sample
from ...core.view import View
from ...core.world.clusters import Clusters
from ...core.world.meshes import Geometry, Meshes, Triangles
from ...core.world.opacity import MAX_IMAGES, Opacity, OpacityImage
from ..gpu.device import NO_DEPTH, Device, TextureFormat, Values, bound_framebuffer, vertex_buffer
from ..gpu.stub_gaps import as_buffer
from ..gpu.variants import SHADING_NORMALS
from .draw_lists import DrawList, draw_lists_of

_MANY_TRIANGLES = 8192
_MANY_MAPS = 6


@dataclass(frozen=True, eq=False)
class MeshDepth:
    """Holds each pixel's nearest mesh: its depth, or FAR, its links, and perhaps its shading normal and bulge."""

    texture: GPUTexture
    error: tuple[float, float] = (0, 0)  # how far off it may be: a constant, and a share of the depth squared


class _Options(NamedTuple):
    sample: Sample = Sample()
    with_normals: bool = False
    clearance: float = 0.0
    is_map: bool = False


class _ClusteredBatch(NamedTuple):
    clusters: Clusters
    batch: GPUBatch


def depth_format(has_normals: bool) -> TextureFormat:
    return "RGBA32F" if has_normals else "RG32F"


class MeshRasteriser:
    def __init__(self, device: Device) -> None:
        self._device = device
        # Each lives as long as the scene reader keeps its source.
        self._batches: WeakKeyDictionary[Geometry, GPUBatch] = WeakKeyDictionary()
        self._loose_batches: WeakKeyDictionary[Geometry, GPUBatch] = WeakKeyDictionary()  # sharing no vertex
        self._clustered_batches: WeakKeyDictionary[Geometry, _ClusteredBatch] = WeakKeyDictionary()
        self._maps_drawn: WeakKeyDictionary[Geometry, int] = WeakKeyDictionary()
        self._vertices: WeakKeyDictionary[Geometry, GPUVertBuf] = WeakKeyDictionary()
        self._indices: WeakKeyDictionary[Triangles, GPUIndexBuf] = WeakKeyDictionary()
        self._normals: WeakKeyDictionary[Geometry, GPUTexture] = WeakKeyDictionary()
        self._textures: WeakKeyDictionary[Geometry | Opacity | OpacityImage, GPUTexture] = WeakKeyDictionary()

    def draw(
        self,
        name: str,
        meshes: Meshes,
        view: View,
        chosen: Array,
        sample: Sample = Sample(),
        *,
        with_normals: bool = False,
    ) -> MeshDepth | None:
        """Draws the chosen meshes' depth, or returns None if none is in view.

        Over all the samples, a surface is there as often as it is opaque.
        """
        (draw_list,) = draw_lists_of(self._device, meshes, [view], chosen, sample.seed)
        return self._draw(name, meshes, view, draw_list, _Options(sample=sample, with_normals=with_normals))

    def draw_maps(
        self, name: str, meshes: Meshes, views: Sequence[View], chosen: Array, clearance: float
    ) -> Iterator[MeshDepth | None]:
        """Draws the depth for each view in turn. Each is valid until the next."""
        options = _Options(clearance=clearance, is_map=True)
        for view, draw_list in zip(views, draw_lists_of(self._device, meshes, views, chosen), strict=True):
            yield self._draw(name, meshes, view, draw_list, options)

    def _draw(self, name: str, meshes: Meshes, view: View, draw_list: DrawList, options: _Options) -> MeshDepth | None:
        device, shaders = self._device, self._device.shaders
        if not draw_list.runs:
            return None
        target = device.target(name, view.size, depth_format(options.with_normals))
        features = frozenset({SHADING_NORMALS} if options.with_normals else ())
        sorter = device.target(f"{name} order", view.size, "DEPTH_COMPONENT32F")
        with bound_framebuffer([target], sorter) as framebuffer:
            gpu.state.blend_set("NONE")
            gpu.state.depth_test_set("LESS")
            gpu.state.depth_mask_set(True)
            framebuffer.clear(color=NO_DEPTH, depth=1.0)
            for run in draw_list.runs:
                geometry, opacity = meshes.geometries[run.geometry], meshes.opacities[run.geometry]
                batch = self._batch(geometry)
                clustered = self._clustered(geometry) if options.is_map and run.length == 1 else None
                shader = (
                    shaders.variant("cutout", features, opacity.code) if opacity else shaders.variant("mesh", features)
                )
                _buffer = shader.bind(
                    {
                        **draw_list.values,
                        **(self._material_values(geometry, opacity, options.sample) if opacity else {}),
                        **(self._normal_values(geometry) if options.with_normals else {}),
                        "u_clearance": options.clearance,
                        "u_first_instance": run.first,
                    }
                )
                if clustered:
                    for first, end in clustered.clusters.runs_within(
                        draw_list.planes @ meshes.matrices[run.row]
                    ).tolist():
                        clustered.batch.draw_range(shader.program, elem_start=3 * first, elem_count=3 * (end - first))
                        device.counts["triangles"] += end - first
                else:
                    batch.draw_instanced(shader.program, instance_count=run.length)
                    device.counts["triangles"] += run.length * len(geometry.triangles.corners)
            gpu.state.depth_test_set("NONE")
            gpu.state.depth_mask_set(False)
        device.counts["mesh"] += 1
        return MeshDepth(target)

    def draw_details(self, target: GPUTexture, meshes: Meshes, view: View, nearest: Values) -> None:
        """Runs shaders/world/mesh_details.frag.glsl over the meshes. `nearest` says which of them show."""
        (draw_list,) = draw_lists_of(self._device, meshes, [view], meshes.is_seen)
        shader = self._device.shaders["mesh_details"]
        with bound_framebuffer([target]):
            gpu.state.blend_set("NONE")
            for run in draw_list.runs:
                geometry = meshes.geometries[run.geometry]
                if geometry not in self._loose_batches:
                    corners = geometry.positions[geometry.triangles.corners.ravel()]
                    self._loose_batches[geometry] = GPUBatch(type="TRIS", buf=vertex_buffer(local_position=corners))
                    self._device.counts["bytes uploaded"] += corners.nbytes
                _buffer = shader.bind({**draw_list.values, **nearest, "u_first_instance": run.first})
                self._loose_batches[geometry].draw_instanced(shader.program, instance_count=run.length)

    def _batch(self, geometry: Geometry) -> GPUBatch:
        if geometry not in self._batches:
            triangles = geometry.triangles
            if triangles not in self._indices:
                self._indices[triangles] = self._index_buffer(triangles.corners)
            self._vertices[geometry] = vertices = vertex_buffer(local_position=geometry.positions)
            self._batches[geometry] = GPUBatch(type="TRIS", buf=vertices, elem=self._indices[triangles])
            self._device.counts["bytes uploaded"] += geometry.positions.nbytes
            self._device.counts["mesh uploads"] += 1
        return self._batches[geometry]

    def _index_buffer(self, corners: Array) -> GPUIndexBuf:
        self._device.counts["bytes uploaded"] += corners.nbytes
        return GPUIndexBuf(type="TRIS", seq=as_buffer(corners))

    def _clustered(self, geometry: Geometry) -> _ClusteredBatch | None:
        """Returns a large geometry in clusters, once it has been in so many maps that sorting it pays."""
        if len(geometry.triangles.corners) >= _MANY_TRIANGLES and geometry not in self._clustered_batches:
            self._maps_drawn[geometry] = self._maps_drawn.get(geometry, 0) + 1
            if self._maps_drawn[geometry] > _MANY_MAPS:
                clusters = Clusters.of(geometry)
                batch = GPUBatch(type="TRIS", buf=self._vertices[geometry], elem=self._index_buffer(clusters.corners))
                self._clustered_batches[geometry] = _ClusteredBatch(clusters, batch)
        return self._clustered_batches.get(geometry)

    def _normal_values(self, geometry: Geometry) -> Values:
        device = self._device
        if geometry.normals is not None and geometry not in self._normals:
            self._normals[geometry] = device.upload_table(np.pad(geometry.normals, ((0, 0), (0, 1))))
        return {"t_normals": self._normals.get(geometry, device.blank), "u_is_smooth": geometry.normals is not None}

    def _material_values(self, geometry: Geometry, opacity: Opacity, sample: Sample) -> Values:
        device, textures = self._device, self._textures
        if opacity not in textures:
            textures[opacity] = device.upload_table(opacity.constants)
        if geometry not in textures and geometry.attributes:
            textures[geometry] = device.upload_table(np.stack(geometry.attributes, axis=1))
        images = [device.blank] * MAX_IMAGES
        for slot, picture in enumerate(opacity.pictures):
            if picture not in textures:
                textures[picture] = device.upload(picture.pixels)
            images[slot] = textures[picture]
        return {
            "u_dither": sample.stratum * opacity.varies,
            "t_constants": textures[opacity],
            "t_attributes": textures.get(geometry, device.blank),
            "u_attribute_count": len(geometry.attributes),
            **{f"t_image{slot}": image for slot, image in enumerate(images)},
        }
