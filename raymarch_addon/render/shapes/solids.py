"""Traces and shades the solid shapes of one view, for the camera and for each bounce."""

from dataclasses import dataclass, replace
from math import isclose
from typing import NamedTuple

from gpu.types import GPUTexture

from ...core.arrays import Array, lengths
from ...core.difference import NO_DIFFERENCE, Difference, difference
from ...core.shapes.program import ShapeProgram
from ...core.style import Shading, Style
from ...core.view import View
from ...core.world.lighting import studio_lighting
from ...core.world.meshes import Meshes
from ..gpu.device import NO_DEPTH, Blending, Device, Spans, TextureVersion, Values
from ..gpu.variants import LIT, Features
from ..request import DrawRequest
from ..texturing.preview import BaseColorTables, upload_base_colors
from ..world.mesh_depth import MeshRasteriser
from ..world.mesh_probe import MeshProbe, draw_probe
from .field import PrunedField, field_of, patched_field_of, upload_materials
from .illumination import Illumination, Illuminator
from .kept_shadows import Recall, can_keep_shadows, forget_shadows, kept_shadows, kept_values, recall_shadows
from .patching import Catchers, Patch, find_patch, restore_hits, upload_changes
from .pixel_grid import PixelGrid
from .reflections import Bounce, ReflectionStart, bounces_of, mirror_grid, start_reflections
from .tracing import Rays, SurfaceHits, hits_target, trace

_REACH_PER_SIZE = 0.7  # how far occlusion and penumbras reach, for shapes of typical size
_MOST_REACHED = 0.75  # of the shapes; a change that reaches more leaves too little to repay the marking
_PROBE_DRIFT = 0.5  # in typical sizes
_PROBE_GROWTH = 0.2  # of the typical size


class SolidsInputs(NamedTuple):
    """Holds what a picture of the solids is made from."""

    program: ShapeProgram
    field: PrunedField
    materials: TextureVersion
    base_colors: BaseColorTables
    illumination: Illumination | None
    style: Style
    grid: PixelGrid  # of the shadows
    mirror_grid: PixelGrid
    last_bounce: int
    needs_nodes: bool  # of the last bounce too
    setup: object  # all that a patch cannot change
    shadow_setup: object  # all that recalled shadows cannot change; None if they are not kept


@dataclass(frozen=True, eq=False)
class Solids:
    inputs: SolidsInputs
    bounces: tuple[Bounce, ...]  # what the camera sees, then each reflection
    mirrors: ReflectionStart | None
    hits: TextureVersion  # of the last bounce
    probe: MeshProbe | None
    patch: Patch | None  # the only tiles that were drawn
    recall: Recall | None
    version: object  # stands for it in the next one's patch, without keeping it alive

    @property
    def field(self) -> PrunedField:
        return self.inputs.field

    @property
    def is_exact(self) -> bool:
        """Says whether it owes nothing to earlier frames."""
        light = self.inputs.illumination
        has_old_probe = self.probe and not _is_at(self.probe, *_probe_place(self.inputs, self.surface.rays.view))
        is_carried_over = self.patch or self.recall or self.field.is_patched or has_old_probe
        return not is_carried_over and (not light or light.is_exact)

    @property
    def surface(self) -> SurfaceHits:
        return self.bounces[0].surface


def solid_field(device: Device, program: ShapeProgram, style: Style) -> PrunedField:
    """Returns the one field that the camera's rays, shadows and lines of sight share."""
    reach = _REACH_PER_SIZE * program.typical_size if style.occludes else 0.0
    tracing = style.tracing
    if tracing.patches and tracing.prune:
        return patched_field_of(device, "solid", program, reach, tracing.skipped_levels)
    return field_of(device, "solid", program, reach=reach, prune=tracing.prune, skipped=tracing.skipped_levels)


class SolidsTracer:
    def __init__(self, device: Device, rasteriser: MeshRasteriser) -> None:
        self._device = device
        self._rasteriser = rasteriser
        self._illuminator = Illuminator(device, rasteriser)

    def draw(self, request: DrawRequest, program: ShapeProgram, catchers: Catchers | None) -> Solids:
        """The `catchers` of shadows have a say in which tiles have changed."""
        device, view = self._device, request.coarse_view
        last = device.last("solids", Solids)
        if not request.frame.style.tracing.patches:
            forget_shadows(device)
            if last and not last.is_exact:
                device.drop("solids")
            last = None
        inputs = self._inputs(request, program)
        field = inputs.field
        rays = device.cached("rays", (view.key, field), lambda: Rays(view, field.program.rect_in(view)))
        meshes = request.load_meshes() if request.frame.reflects_meshes else None
        key = rays, inputs.materials, inputs.illumination, meshes, inputs.setup
        return device.cached("solids", key, lambda: self._build_on(last, rays, inputs, meshes, catchers))

    def _build_on(
        self, last: Solids | None, rays: Rays, inputs: SolidsInputs, meshes: Meshes | None, catchers: Catchers | None
    ) -> Solids:
        """Keeps the tiles and the shadows of the `last` picture that still hold."""
        device, view = self._device, rays.view
        change = last and _local_change(last.inputs, inputs)
        is_patched = last and change and not change.is_empty and last.inputs.setup == inputs.setup
        probe = self._probe(meshes, inputs, view, last.probe if last else None) if meshes else None
        patch = recall = None
        if last and change:
            changes = upload_changes(device, change, view.position, inputs.style, inputs.field.reach)
            if is_patched:
                patch = find_patch(
                    device,
                    last.version,
                    changes,
                    [bounce.surface for bounce in last.bounces],
                    style=inputs.style,
                    light=inputs.illumination,
                    catchers=catchers,
                    has_new_probe=probe is not last.probe,
                )
            if _has_same_shadows(last.inputs, inputs):
                turn = last.recall.turn + 1 if last.recall else 0
                recall = Recall(last.version, last.surface.rays.view, changes, turn)
        return self._follow(rays, inputs, probe, patch, recall)

    def _inputs(self, request: DrawRequest, program: ShapeProgram) -> SolidsInputs:
        device, frame, view, grid = self._device, request.frame, request.coarse_view, request.shadow_grid
        style = frame.style
        field = solid_field(device, program, style)
        illumination = None
        if style.shading.is_lit:
            lighting = frame.lighting or studio_lighting(view.camera)
            illumination = self._illuminator.prepare(lighting, style, field, view.position, request.load_meshes)
        mirrors, last_bounce = mirror_grid(program, style, grid), bounces_of(program, style)
        needs_nodes = bool(frame.sonar and frame.sonar.has_links)
        look = style._replace(tracing=style.tracing._replace(patches=False, skipped_levels=0))
        materials = upload_materials(device, "solid", program)
        colors = upload_base_colors(device, program, materials)
        setup = view.key, look, colors, illumination and illumination.setup, grid, mirrors, last_bounce, needs_nodes
        shadow_setup = None
        if illumination and style.occludes and style.tracing.patches and can_keep_shadows(illumination):
            shadow_setup = view.size, look, illumination.casting, grid
        choices = grid, mirrors, last_bounce, needs_nodes
        return SolidsInputs(program, field, materials, colors, illumination, style, *choices, setup, shadow_setup)

    def _probe(self, meshes: Meshes, inputs: SolidsInputs, view: View, last: MeshProbe | None) -> MeshProbe | None:
        """Draws the meshes from among the mirrors. The `last` probe serves for as long as it is near there."""
        centre, size = _probe_place(inputs, view)
        if last and _is_at(last, centre, size, _PROBE_DRIFT, _PROBE_GROWTH):
            centre, size = last.centre, last.scale
        return draw_probe(self._device, self._rasteriser, meshes, centre, size)

    def _follow(
        self,
        rays: Rays,
        inputs: SolidsInputs,
        probe: MeshProbe | None,
        patch: Patch | None,
        recall: Recall | None,
    ) -> Solids:
        """Traces and shades the camera's rays, and then each bounce."""
        device, field, grid, last = self._device, inputs.field, inputs.grid, inputs.last_bounce
        tiles, with_apron = (patch.tiles, patch.with_apron) if patch else (None, None)
        # Reflections need the general passes anyway, so the camera's rays are shaded by those too.
        features = (field.features if last else rays.features_in(field)) | inputs.base_colors.features
        shared = {**field.values(rays.view), **grid.values(), "t_materials": inputs.materials.texture}
        shared |= inputs.base_colors.values
        bounces, mirrors = [], None
        color = device.target("bounce 0 color", rays.view.size)
        device.clear(color, spans=tiles)  # a reflection's colour starts as what the bounce before it expects
        if patch and last:
            restore_hits(device, _surface_target(device, rays), hits_target(device, "solid", rays.view), patch)
        for index in range(last + 1):
            hits = self._hits(field, rays, inputs.style, patch.traced if patch and not index else with_apron)
            # Sonar needs only the distance to the last reflection, which its hits hold.
            keeps_surface = index < last or index == 0 or inputs.needs_nodes
            targets = [color, *self._targets(rays, tiles, keeps_surface=keeps_surface, is_followed=index < last)]
            values = {**shared, **rays.values(device), "t_hits": hits.texture, "u_is_followed": index < last}
            self._shade(targets, values, features, rays, inputs, tiles, with_apron, recall)
            surface = SurfaceHits(rays, targets[1] if keeps_surface else hits.texture)
            bounces.append(Bounce(surface, color, targets[2] if index < last else None))
            color = targets[-1]
            if index == 0 and last:
                mirrors, color = start_reflections(device, inputs.mirror_grid, surface, color, tiles)
                surface, stride = mirrors.surface, mirrors.grid.stride
                tiles, with_apron = (spans and spans.in_blocks(stride) for spans in (tiles, with_apron))
            rays = replace(surface.rays, bounces=(*rays.bounces, surface.texture), seed=grid.seed, probe=probe)
        return Solids(inputs, tuple(bounces), mirrors, hits, probe, patch, recall, object())

    def _hits(self, field: PrunedField, rays: Rays, style: Style, spans: Spans | None) -> TextureVersion:
        """Traces the rays.

        All bounces share one target, so without reflections, new light or colours need no tracing.
        """
        device, tracing = self._device, style.tracing
        return device.cached(
            "hits", (field, rays, tracing, spans), lambda: trace(device, "solid", field, rays, tracing, spans=spans)
        )

    def _targets(self, rays: Rays, spans: Spans | None, *, keeps_surface: bool, is_followed: bool) -> list[GPUTexture]:
        """Returns cleared targets for the shade pass's further outputs, as far as this bounce needs them."""
        device, view, index = self._device, rays.view, len(rays.bounces)
        if not keeps_surface:
            return []
        targets = [_surface_target(device, rays)]
        if is_followed:
            targets.append(device.target(f"bounce {index} share", view.size, "RGBA8"))
            targets.append(device.target(f"bounce {index + 1} color", view.size))
        device.clear_all(targets, NO_DEPTH, spans)
        return targets

    def _shade(
        self,
        targets: list[GPUTexture],
        values: Values,
        features: Features,
        rays: Rays,
        inputs: SolidsInputs,
        tiles: Spans | None,
        with_apron: Spans | None,
        recall: Recall | None,
    ) -> None:
        device, field, style = self._device, inputs.field, inputs.style
        if not inputs.illumination:
            values = {**values, "u_shading": style.shading, "u_distances": _distance_range(field, rays.view)}
            device.draw("shade", targets, values, region=rays.region, spans=tiles, features=features)
            return
        blend: Blending = "NONE"
        for lamps, cost in inputs.illumination.batches(field):
            batch = {**values, **lamps}
            batch["t_shadows"] = device.blank_picture
            if style.occludes:
                batch["t_shadows"] = self._shadows(batch, features, cost, rays, inputs, with_apron, recall)
            device.draw(
                "shade", targets, batch, region=rays.region, spans=tiles, blend=blend, features=features | {LIT}
            )
            targets, blend = targets[:1], "ADDITIVE_PREMULT"

    def _shadows(
        self,
        values: Values,
        features: Features,
        cost: int,
        rays: Rays,
        inputs: SolidsInputs,
        spans: Spans | None,
        recall: Recall | None,
    ) -> GPUTexture:
        """Traces those of one batch of lamps. A moving frame keeps the ones that the camera sees directly."""
        device, grid = self._device, inputs.grid
        sizes, is_kept = grid.sizes(rays.view), inputs.shadow_setup and not rays.bounces
        targets = kept_shadows(device, "shapes", sizes) if is_kept else [device.spare(size) for size in sizes]
        recall = recall if is_kept else None
        kept = kept_values(targets[-1], grid.stride, recall.view, rays.view.position) if recall else {}
        for level in grid.levels(rays, targets, spans):
            own = {**values, **level.values}
            if recall:
                own |= recall_shadows(device, recall, level, {**own, **kept, "u_on_meshes": False})
            device.draw(
                "shadows", [level.target], own, region=level.region, spans=level.spans, features=features, cost=cost
            )
        return targets[-1]


def _probe_place(inputs: SolidsInputs, view: View) -> tuple[Array, float]:
    """Returns the centre and the scale that a new mesh probe gets."""
    middle = inputs.program.centre_of_reflectors()
    return view.position if middle is None else middle, inputs.field.program.typical_size


def _is_at(probe: MeshProbe, centre: Array, size: float, drift: float = 0, growth: float = 0) -> bool:
    return float(lengths(centre - probe.centre)) <= drift * size and isclose(probe.scale, size, rel_tol=growth)


def _surface_target(device: Device, rays: Rays) -> GPUTexture:
    return device.target(f"bounce {len(rays.bounces)} surface", rays.view.size, "RGBA32F")


def _has_same_shadows(old: SolidsInputs, new: SolidsInputs) -> bool:
    return new.shadow_setup is not None and old.shadow_setup == new.shadow_setup


def _local_change(old: SolidsInputs, new: SolidsInputs) -> Difference | None:
    """Returns where the shapes of two pictures differ, or None if the new one can keep nothing of the old."""
    can_keep = old.setup == new.setup or _has_same_shadows(old, new)
    if not can_keep or new.style.shading > Shading.NORMALS or old.field.features != new.field.features:
        return None
    # Occlusion, penumbras and tolerances all follow the typical size.
    if not isclose(old.field.program.typical_size, new.field.program.typical_size, rel_tol=1e-4):
        return None
    if old.program is new.program:
        return NO_DIFFERENCE
    change = difference(old.program, new.program, with_materials=True)
    if not change or change.is_empty:
        return change
    return change if change.share_within(new.program.bounds.centre, new.field.reach) <= _MOST_REACHED else None


def _distance_range(field: PrunedField, view: View) -> tuple[float, float]:
    middle = float(lengths(field.program.origin - view.position))
    if field.program.is_endless:
        return 0, 4 * middle + 1
    radius = float(lengths(field.program.half_size))
    return middle - radius, middle + radius
