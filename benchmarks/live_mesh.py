"""Times the playback of a live mesh against Blender's metaballs. Each function yields rows of work, goal and result."""

import bpy
import numpy as np
import scenes
import stage
from timing import Timing, ms, ratio, seconds

COUNT, FRAMES, RADIUS = 60, 9, 0.4
_METABALL_RADIUS = 1.74  # times the radius of its surface, at the default stiffness and threshold


def _key_paths(objects):
    random = np.random.default_rng(1)
    for item in objects:
        start = random.uniform(-2, 2, 3)
        stage.key(item, "location", {1: start, FRAMES + 2: start + random.uniform(-0.5, 0.5, 3)})


def _faces(item):
    return len(item.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh().polygons)


def _playback(scene):
    scene.frame_set(1), scene.frame_set(2)
    return Timing([seconds(lambda frame=frame: scene.frame_set(frame)) for frame in range(3, FRAMES + 3)])


def _live(voxel_size):
    scene = scenes.fresh()
    _key_paths([stage.shape(scale=RADIUS, blend=0.25) for _ in range(COUNT)])
    bpy.ops.raymarch.add_live_mesh()
    made = bpy.context.view_layer.objects.active
    made.data.raymarch.voxel_size = voxel_size
    return _playback(scene), _faces(made)


def _metaballs(faces, resolution):
    scene = scenes.fresh()
    family = [stage.link(bpy.data.objects.new("Ball", bpy.data.metaballs.new("Ball"))) for _ in range(COUNT)]
    for ball in family:
        ball.data.elements.new().radius = _METABALL_RADIUS * RADIUS
    _key_paths(family)
    scene.frame_set(FRAMES + 2)
    for _ in range(3):
        family[0].data.resolution = resolution
        resolution *= np.sqrt(_faces(family[0]) / faces)
    return _playback(scene), _faces(family[0])


def live_mesh(_options):
    for voxel_size in (0.1, 0.04):
        ours, faces = _live(voxel_size)
        theirs, their_faces = _metaballs(faces, voxel_size)
        work = f"Playing a live mesh of {COUNT} shapes, {faces:,} faces, against metaballs of {their_faces:,}"
        yield work, "2x", f"{ratio(theirs, ours)}: {ms(ours)} against {ms(theirs)}"


ROWS = [live_mesh]
