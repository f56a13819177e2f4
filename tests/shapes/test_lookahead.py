"""However far a ray looks ahead, it passes through no surface: neither on its way to the glass, nor inside it."""

import bpy
import counts
import numpy as np
import oracle
import pytest
import stage

from raymarch_sonar.raymarch_addon.render.shapes import tracing

pytestmark = pytest.mark.arithmetic

CLEAR_GLASS = {"transmission": 1, "ior": 1, "roughness": 0}  # so that refracted rays go straight on
PIXEL = 36 / 50 / 96  # its width at a distance of 1


def heap(rng):
    for index in range(16):
        if index % 4 == 0:
            group = stage.group(rng.uniform(-1.3, 1.3, 3), blend=rng.uniform(0, 0.3), order=index)
        options = {"scale": rng.uniform(0.3, 0.8, 3), "rotation": rng.uniform(0, 6, 3), "parent": group}
        options |= {name: amount * (rng.random() < 0.15) for name, amount in (("twist", 1.5), ("shell", 0.1))}
        options |= {"blend": rng.uniform(0, 0.3), "operation": "SUBTRACT" if index % 8 == 3 else "UNION"}
        kind = ("TORUS", "SPHERE", "BOX", "CONE", "CYLINDER")[index % 5]
        stage.shape(kind, rng.uniform(-0.5, 0.5, 3), order=index, **options, **CLEAR_GLASS)


def lettering(rng):
    bpy.ops.object.text_add()
    source = stage.assign(bpy.context.object, hide_render=True, hide_viewport=True)
    stage.assign(source.data, body="B8g", align_x="CENTER", align_y="CENTER", size=3)
    turn = rng.uniform((0.6, -0.4, -0.6), (1.4, 0.4, 0.6))
    stage.shape("EXTRUSION", rotation=turn, source=source, thickness=0.3, rounding=0.05, **CLEAR_GLASS)
    stage.shape(location=(0.3, 0, 0), scale=0.6, blend=0.3, order=1, **CLEAR_GLASS)


@pytest.mark.parametrize(("build", "seed"), [(heap, 0), (heap, 1), (heap, 2), (lettering, 0), (lettering, 1)])
def test_rays_stop_at_the_first_surface_on_both_sides(scene, monkeypatch, build, seed):
    monkeypatch.setattr(tracing, "_BEAM_SIDES", tracing._BEAM_SIDES[:1])  # no cones: they have their own tests
    build(np.random.default_rng(seed))
    stage.aim(scene.camera, (0, -7, 1))
    stage.assign(scene.raymarch, shading="STUDIO", bounces=1, shadows=False, ambient_occlusion=False)
    counter = counts.Counter(scene)
    counter.draw()
    solids, read = counter.layer.solids, counter.renderer.device.read
    entering, inside = read(solids.surface.texture)[..., 0], read(solids.hits.texture)[..., 0]
    origins, directions = oracle.camera_rays(scene)

    def distances(first, last, chosen):
        """In pixels, at points from the first place to the last along the chosen rays."""
        along = np.linspace(first, last, 50)[:, chosen]
        points = origins[chosen] + along[..., None] * directions[chosen]
        return stage.distances(points.reshape(-1, 3), prune=False) / (PIXEL * along.ravel())

    # The tolerance of a hit is a quarter of a pixel.
    assert distances(np.full_like(entering, 3), np.minimum(entering, 11), entering > 0).min() > -1 / 4
    is_deep = (inside > 3 * PIXEL * entering) & (inside < 10)
    assert is_deep.sum() > 300
    entering, leaving = np.where(is_deep, [entering, entering + inside], 0)
    # A refracted ray starts a quarter of a pixel under the surface.
    assert distances(entering * (1 + PIXEL), leaving * (1 - PIXEL), is_deep).max() < 1 / 3
    assert np.abs(distances(leaving, leaving, is_deep)).max() < 1
