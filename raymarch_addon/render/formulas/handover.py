"""Leaves to a render engine the pixels at which it shows the same surface as the layer would."""

from ...core.formulas.unmeshable import SolidSplit
from ...core.sampling import Sample
from ..gpu.device import Device
from ..shapes.field import PrunedField, field_of
from ..shapes.tracing import SurfaceHits
from ..world.mesh_depth import MeshDepth, depth_format
from ..world.points import Visibility

# In pixels. The samples spread between these, which softens the border between the engine's light and the layer's.
_LEAST_GAP, _MOST_GAP = 0.3, 1.5


def hand_over(device: Device, split: SolidSplit | None, visibility: Visibility, sample: Sample) -> Visibility:
    """Returns what is visible with the meshed shapes counted as meshes: they catch shadows, and emit native rings."""
    surface, meshed = visibility.surface, split.meshed if split else None
    if not surface or not meshed:
        return visibility
    view, links = visibility.rays.view, visibility.links
    field = field_of(device, "meshed", meshed)

    def draw() -> Visibility:
        own = device.target("layer's surface", view.size, "RGBA32F")
        depth = device.target("engine's depth", view.size, depth_format(visibility.has_normals))
        values = {
            **field.values(view),
            **visibility.values(device),
            "t_materials": links.texture if links else device.blank,
            "u_has_links": links is not None,
            "u_gap": _LEAST_GAP + (_MOST_GAP - _LEAST_GAP) * max(sample.seed, 0),
        }
        device.draw("hand_over", [own, depth], values, features=field.features, cost=meshed.step_cost)
        error = visibility.depth.error if visibility.depth else (0, 0)
        return visibility._replace(depth=MeshDepth(depth, error), surface=SurfaceHits(surface.rays, own))

    return device.cached("handover", (visibility, field, sample), draw)


def casting_field(device: Device, split: SolidSplit | None, whole: PrunedField) -> PrunedField:
    """Returns the field whose shadows the layer puts on meshes. The engine casts those of the shapes that it meshes."""
    if not split or not split.meshed or not split.layered:
        return whole
    return field_of(device, "layered", split.layered, reach=whole.reach)
