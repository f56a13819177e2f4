"""Pulses from a rigid body, on the shot's first playback."""

import bpy
import pytest
import screen
import stage
from screen import steps


@steps
def test_a_pulse_stays_behind_a_falling_body_while_the_cache_fills():
    scene, body, places = bpy.context.scene, bpy.data.objects["Cube"], {}
    with screen.context():
        bpy.ops.rigidbody.object_add()
    stage.key(stage.emitter(mode="PULSES", parent=body), "raymarch.sonar.pulse", {6: 1})
    yield from screen.settle()
    for frame in range(1, 13):
        scene.frame_set(frame)
        places[frame] = body.matrix_world.translation.z
        yield 0.05
    yield from screen.settle()
    (ring,) = screen.overlay.viewport_of(screen.regions()[-1]).frame.sonar.rings
    assert places[12] < places[6] - 0.5
    assert ring["matrix"][2, 3] == pytest.approx(places[6], abs=1e-4)
    assert (len(bpy.data.scenes), scene.rigidbody_world.point_cache.is_baked) == (1, False)
