"""Runs our own depth pass, for renders, for viewports that have no depth, and for shadows and line of sight."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import gpu
import numpy as np
from gpu.types import GPUBatch, GPUIndexBuf, GPUTexture

from ...core.arrays import Array, lengths
from ...core.sampling import Sample
from ...core.view import View
from ...core.world.meshes import Geometry, Meshes, Triangles
from ...core.world.opacity import MAX_IMAGES, Opacity, OpacityImage
from ..gpu.constants import INSTANCE
from ..gpu.device import NO_DEPTH, Device, TextureFormat, Values, bound_framebuffer, vertex_buffer
from ..gpu.stub_gaps import as_buffer
from ..gpu.variants import SHADING_NORMALS

# Multiplying by a prime shuffles evenly spread seeds, and leaves one half as it is.
_STRIDES = np.array([1, 131, 149, 151, 137, 139, 157, 191])


@dataclass(frozen=True, eq=False)
class MeshDepth:
    """Holds each pixel's nearest mesh: its depth, or FAR, its links, and perhaps its shading normal and bulge."""

    texture: GPUTexture
    error: tuple[float, float] = (0, 0)  # how far off it may be: a constant, and a share of the depth squared


def depth_format(has_normals: bool) -> TextureFormat:
    return "RGBA32F" if has_normals else "RG32F"


class MeshRasteriser:
    def __init__(self, device: Device) -> None:
        self._device = device
        # Each lives as long as the scene reader keeps its source.
        self._batches: WeakKeyDictionary[Geometry, GPUBatch] = WeakKeyDictionary()
        self._loose_batches: WeakKeyDictionary[Geometry, GPUBatch] = WeakKeyDictionary()  # sharing no vertex
        self._indices: WeakKeyDictionary[Triangles, GPUIndexBuf] = WeakKeyDictionary()
        self._normals: WeakKeyDictionary[Geometry, GPUTexture] = WeakKeyDictionary()
        self._textures: WeakKeyDictionary[Geometry | Opacity | OpacityImage, GPUTexture] = WeakKeyDictionary()

    def draw(
        self,
        name: str,
        meshes: Meshes,
        view: View,
        chosen: Array,
        clearance: float = 0.0,
        sample: Sample = Sample(),
        *,
        with_normals: bool = False,
    ) -> MeshDepth | None:
        """Draws the chosen meshes' depth, or returns None if none is in view.

        Over all the samples, a surface is there as often as it is opaque.
        """
        device, shaders = self._device, self._device.shaders
        rows = np.flatnonzero(_in_view(meshes, view) & chosen)
        if not rows.size:
            return None
        values = {**self._placement(meshes, rows, view, sample.seed), "u_clearance": clearance}
        target = device.target(name, view.size, depth_format(with_normals))
        features = frozenset({SHADING_NORMALS} if with_normals else ())
        sorter = device.target(f"{name} order", view.size, "DEPTH_COMPONENT32F")
        with bound_framebuffer([target], sorter) as framebuffer:
            gpu.state.blend_set("NONE")
            gpu.state.depth_test_set("LESS")
            gpu.state.depth_mask_set(True)
            framebuffer.clear(color=NO_DEPTH, depth=1.0)
            for index, first, count in _runs(meshes.which[rows]):
                geometry, opacity = meshes.geometries[index], meshes.opacities[index]
                batch = self._batch(geometry)
                shader = (
                    shaders.variant("cutout", features, opacity.code) if opacity else shaders.variant("mesh", features)
                )
                material = self._material_values(geometry, opacity, sample) if opacity else {}
                normals = self._normal_values(geometry) if with_normals else {}
                _buffer = shader.bind({**values, **material, **normals, "u_first_instance": first})
                batch.draw_instanced(shader.program, instance_count=int(count))
            gpu.state.depth_test_set("NONE")
            gpu.state.depth_mask_set(False)
        device.counts["mesh"] += 1
        return MeshDepth(target)

    def draw_details(self, target: GPUTexture, meshes: Meshes, view: View, nearest: Values) -> None:
        """Runs shaders/world/mesh_details.frag.glsl over the meshes. `nearest` says which of them show."""
        rows = np.flatnonzero(_in_view(meshes, view) & meshes.is_seen)
        values = {**self._placement(meshes, rows, view), **nearest}
        shader = self._device.shaders["mesh_details"]
        with bound_framebuffer([target]):
            gpu.state.blend_set("NONE")
            for index, first, count in _runs(meshes.which[rows]):
                geometry = meshes.geometries[index]
                if geometry not in self._loose_batches:
                    corners = geometry.positions[geometry.triangles.corners.ravel()]
                    self._loose_batches[geometry] = GPUBatch(type="TRIS", buf=vertex_buffer(local_position=corners))
                    self._device.counts["bytes uploaded"] += corners.nbytes
                _buffer = shader.bind({**values, "u_first_instance": first})
                self._loose_batches[geometry].draw_instanced(shader.program, instance_count=int(count))

    def _placement(self, meshes: Meshes, rows: Array, view: View, seed: float = -1) -> Values:
        instances = INSTANCE.zeros(len(rows))
        for index, axis in enumerate("xyz"):
            instances[f"axis_{axis}"] = meshes.matrices[rows, :3, index]
        instances["origin"] = meshes.matrices[rows, :3, 3] - view.position
        instances["links"] = meshes.links[rows]
        instances["handedness"] = meshes.handedness[rows] * np.sign(np.linalg.det(view.camera))
        instances["least_opacity"] = _least_opacities(rows, seed)
        near, far = view.clip
        steepness = 1 / near if view.is_perspective else 1 / (far - near)
        return {
            "t_instances": self._device.upload_table(instances),
            "u_to_view": np.linalg.inv(view.camera[:3, :3]),
            "u_from_view": view.camera[:3, :3],
            "u_camera_position": view.position,
            "u_is_perspective": view.is_perspective,
            "u_projection": view.projection,
            "u_depth_scale": (near, steepness, np.log2(1 + (far - near) * steepness) * 1.001),
        }

    def _batch(self, geometry: Geometry) -> GPUBatch:
        if geometry not in self._batches:
            triangles = geometry.triangles
            if triangles not in self._indices:
                self._indices[triangles] = GPUIndexBuf(type="TRIS", seq=as_buffer(triangles.corners))
                self._device.counts["bytes uploaded"] += triangles.corners.nbytes
            vertices = vertex_buffer(local_position=geometry.positions)
            self._batches[geometry] = GPUBatch(type="TRIS", buf=vertices, elem=self._indices[triangles])
            self._device.counts["bytes uploaded"] += geometry.positions.nbytes
            self._device.counts["mesh uploads"] += 1
        return self._batches[geometry]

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


def _runs(which: Array) -> Iterator[tuple[int, int, int]]:
    """Returns each geometry, with its first instance and their number."""
    return zip(*np.unique(which, return_index=True, return_counts=True), strict=True)


def _least_opacities(rows: Array, seed: float) -> Array:
    """Returns an opacity threshold for each instance's front and back. They differ, so that stacked panes hide more."""
    layers = 2 * rows[:, None] + (0, 1)
    return _STRIDES[layers % len(_STRIDES)] * (seed if seed >= 0 else 0.5) % 1


def _in_view(meshes: Meshes, view: View) -> Array:
    clip = view.projection @ np.linalg.inv(view.camera)
    planes = np.concatenate([clip[3] + clip[:3], clip[3] - clip[:3]])
    centres, radii = meshes.bounding_spheres
    return (centres @ planes[:, :3].T + planes[:, 3] >= -radii[:, None] * lengths(planes[:, :3])).all(axis=1)
