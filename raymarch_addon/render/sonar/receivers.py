"""Draws what only some looks need to know of the receivers: outlines, object coordinates and hidden parts."""

import numpy as np
from gpu.types import GPUTexture

from ...core.arrays import lengths
from ...core.frame import Frame
from ...core.world.meshes import Meshes
from ..gpu.device import Device, Values
from ..world.mesh_depth import MeshDepth, MeshRasteriser, depth_format
from ..world.points import Visibility, points_for

_CROWD_RADIUS = 7  # in widths of a line
_WIDEST_CROWD = 14  # pixels; with the line's width it stays within the overlap of tiles


def outline_values(device: Device, name: str, visibility: Visibility, scale: float, *, is_needed: bool) -> Values:
    """Returns the uniforms of shaders/sonar/outlines.glsl. `scale` is the whole picture's height over 1080."""
    width = max(round(1.5 * scale), 1)

    def draw() -> GPUTexture:
        creases = device.target(f"{name} creases", visibility.rays.view.size, "R8")
        points, features = points_for(device, visibility)
        device.draw("creases", [creases], {**points, "u_width": width}, features=features)
        return creases

    creases = device.cached(f"{name} creases", (visibility, width), draw) if is_needed else device.blank
    return {"t_creases": creases, "u_crowd_radius": min(_CROWD_RADIUS * width, _WIDEST_CROWD)}


def details(
    device: Device, rasteriser: MeshRasteriser, frame: Frame, visibility: Visibility, meshes: Meshes
) -> GPUTexture:
    """Returns each pixel's point along its object's axes, and its distance from the edges of its triangle."""
    view = visibility.rays.view
    frames = np.zeros((1, 3, 4))
    if frame.shapes and frame.solid:
        matrices = frame.shapes.matrices_of(frame.solid.owners)
        axes = matrices[:, :3, :3].transpose(0, 2, 1)
        axes = axes / np.maximum(lengths(axes), 1e-30)[..., None]
        frames = np.dstack([axes, np.einsum("nij,nj->ni", axes, view.position - matrices[:, :3, 3])])

    def draw() -> GPUTexture:
        target, nearest = device.target("details", view.size, "RGBA32F"), visibility.values(device)
        device.draw("shape_details", [target], {**nearest, "t_frames": device.upload_table(frames)})
        if visibility.depth:
            rasteriser.draw_details(target, meshes, view, nearest)
        return target

    return device.cached("details", (visibility, meshes, frames.tobytes()), draw)


def hidden_receivers(
    device: Device, rasteriser: MeshRasteriser, visibility: Visibility, meshes: Meshes, bits: int
) -> Visibility:
    """Returns what the camera would see of some linked collections, where other things hide them."""
    view = visibility.rays.view

    def draw() -> Visibility:
        is_chosen = meshes.is_seen & (meshes.links & bits != 0)
        chosen = rasteriser.draw("chosen depth", meshes, view, is_chosen, with_normals=visibility.has_normals)
        target = device.target("hidden depth", view.size, depth_format(visibility.has_normals))
        values = {"t_chosen": chosen.texture if chosen else device.no_depth, "u_chosen_bits": bits}
        values["t_materials"] = visibility.links.texture if visibility.links else device.blank
        device.draw("hidden", [target], {**visibility.values(device), **values})
        return Visibility(visibility.rays, MeshDepth(target), None)

    return device.cached("hidden receivers", (visibility, meshes, bits), draw)
