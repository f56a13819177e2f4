"""Meshes and points in the real viewport."""

import bpy
import numpy as np
import screen
import stage


@screen.steps
def test_a_mesh_shape_follows_edits_of_its_source():
    source = stage.assign(bpy.data.objects["Cube"], display_type="BOUNDS")
    stage.shape("MESH", source=source, detail=24, color=(0, 1, 0))
    bpy.context.scene.raymarch.shading = "FLAT"

    def green():
        picture = yield from screen.picture()
        return np.count_nonzero(picture[..., 1] > picture[..., 0] + 0.4)

    before = yield from green()
    stage.select(source)
    with screen.context():
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.transform.resize(value=(2, 2, 2))
    after = yield from green()
    assert 3.5 * before < after < 4.8 * before
