"""When pulses fire, where from, and how far they have come."""

import wave

import bpy
import numpy as np
import pytest
import stage
from walker import walking_rig

from raymarch_sonar.raymarch_addon import compat

PULSE, SPEED = "raymarch.sonar.pulse", "raymarch.sonar.speed"


def rings_at(frame, reader=None):
    whole, part = divmod(frame, 1)
    bpy.context.scene.frame_set(int(whole), subframe=part)
    sonar = stage.read(reader).sonar
    return sonar.rings if sonar else {"travelled": np.zeros(0), "strength": np.zeros(0)}


def clock(**options):
    """An emitter whose pulses travel one metre a frame, so that their radii tell when they fired."""
    return stage.emitter(**{"mode": "PULSES", "speed": 24, "range": 1000, **options})


def fired_by(frame):
    return pytest.approx(frame - rings_at(frame)["travelled"], abs=1e-3)


def pushed_down(item, start, **settings):
    animation = item.animation_data
    strip = animation.nla_tracks.new().strips.new("Strip", start, animation.action)
    animation.action = None
    return stage.assign(strip, **settings)


def test_fire_pulse_makes_ordinary_keys(scene):
    first, second = clock(mode="CONTINUOUS"), clock(name="Other")
    stage.select(first, second)
    scene.frame_set(10)
    bpy.ops.raymarch.fire_pulse()
    stage.select(first)
    scene.frame_set(20)
    bpy.ops.raymarch.fire_pulse(strength=0.5)
    assert fired_by(30) == [10, 20, 10]
    assert rings_at(30)["strength"].tolist() == [1, 0.5, 1]
    assert not rings_at(9.5)["travelled"].size
    (curve,) = compat.fcurves_of(first.animation_data)
    reader = stage.SceneReader()
    stage.read(reader)
    curve.keyframe_points[1].co_ui.x = 25
    curve.keyframe_points.remove(curve.keyframe_points[0])
    assert rings_at(30, reader)["travelled"].tolist() == [5, 20]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"mode_before": "NONE"}, [10, 13, 20, 23, 30, 33, 40, 43]),
        ({"cycles_before": 1, "cycles_after": 1}, [0, 3, 10, 13, 20, 23, 30]),
        ({"mode_before": "NONE", "mode_after": "MIRROR"}, [10, 13, 20, 27, 30, 33, 40]),
    ],
)
def test_keys_repeat_under_the_cycles_modifier(scene, settings, expected):
    stage.assign(stage.key(clock(), PULSE, {10: 1, 13: 1, 20: 1}).modifiers.new("CYCLES"), **settings)
    assert expected == fired_by(45)


def test_endless_cycles_keep_only_the_pulses_in_range(scene):
    stage.key(clock(range=25, interval=1), PULSE, {0: 1, 10: 1}).modifiers.new("CYCLES")
    assert fired_by(1_000_001) == [999_980, 999_990, 1_000_000]
    assert fired_by(-501) == [-520, -510]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"repeat": 2.5}, [30, 33, 40, 43, 50, 53]),
        ({"scale": 2}, [30, 36, 50]),
        ({"use_reverse": True}, [30, 37, 40]),
        ({"mute": True}, []),
    ],
)
def test_keys_follow_nla_strips(scene, settings, expected):
    emitter = clock()
    stage.key(emitter, PULSE, {10: 1, 13: 1, 20: 1})
    pushed_down(emitter, 30, **settings)
    assert expected == fired_by(70)


def test_schedule_and_markers(scene):
    sonar = clock(use_schedule=True, schedule_start=-5, schedule_every=7.5, schedule_count=3).raymarch.sonar
    assert fired_by(60) == [-5, 2.5, 10]
    stage.assign(sonar, use_schedule=False, use_markers=True, marker_prefix='cl"ap')
    for name, frame in (('cl"ap 1', 12), ("step", 15), ('cl"ap', 4)):
        scene.timeline_markers.new(name, frame=frame)
    assert fired_by(60) == [4, 12]


def trapezoid(speed, frame, fps=24):
    whole = int(np.floor(frame))
    sums = sum((speed(n) + speed(n + 1)) / 2 for n in range(min(whole, 0), max(whole, 0)))
    return (np.sign(whole) * sums + (speed(whole) + speed(frame)) / 2 * (frame - whole)) / fps


@pytest.mark.parametrize("how", ["keys", "driver", "nla"])
def test_distance_is_the_integral_of_speed(scene, how):
    emitter = stage.emitter()
    scene.frame_start, scene.frame_end, scene.render.fps, scene.render.fps_base = 0, 40, 30, 1.001
    if how == "driver":
        emitter.driver_add(SPEED).driver.expression = "5 - frame / 4"
    else:
        stage.key(emitter, SPEED, {-10: 7.5, 20: 0, 40: 0})
    if how == "nla":
        pushed_down(emitter, -10)
    reader = stage.SceneReader()
    for frame in (33, 7.25, -3.5, 500, -40, 1):
        expected = trapezoid(
            lambda at: max(5 - np.clip(at, 0 if how == "driver" else -10, 40) / 4, 0), frame, 30 / 1.001
        )
        assert rings_at(frame, reader)["travelled"] == pytest.approx([expected], abs=1e-5)


def mover(how):
    """An emitter at x = frame / 10, turned about Z by frame / 100 unless on a path."""
    emitter, carrier = clock(), stage.empty("Carrier")
    if how == "path":
        path = stage.link(bpy.data.objects.new("Path", bpy.data.curves.new("Path", "CURVE")))
        path.data.dimensions, path.data.use_path = "3D", True
        points = path.data.splines.new("POLY").points
        points.add(1)
        points[0].co, points[1].co = (0, 0, 0, 1), (10, 0, 0, 1)
        emitter.constraints.new("FOLLOW_PATH").target = path
        stage.key(path.data, "eval_time", {0: 0, 100: 100})
        return emitter
    keyed = emitter if how in {"keys", "nla"} else carrier
    stage.key(keyed, "location", {0: (0, 0, 0), 100: (10, 0, 0)})
    stage.key(keyed, "rotation_euler", {0: (0, 0, 0), 100: (0, 0, 1)})
    if how == "nla":
        pushed_down(emitter, 0)
    elif how == "parent":
        emitter.parent = carrier
    elif how == "constraint":
        emitter.constraints.new("COPY_TRANSFORMS").target = carrier
    elif how == "instance":
        held = stage.collection("Held", linked=False)
        bpy.context.scene.collection.objects.unlink(emitter)
        stage.link(emitter, held)
        stage.assign(carrier, instance_type="COLLECTION", instance_collection=held)
    return emitter


@pytest.mark.parametrize("how", ["keys", "nla", "parent", "constraint", "path", "instance"])
def test_pulses_spread_from_where_they_were_fired(scene, how):
    emitter = mover(how)
    stage.key(emitter, PULSE, {10: 1, 32.5: 1})
    matrices = rings_at(60)["matrix"]
    assert matrices[:, 0, 3] == pytest.approx([1, 3.25], abs=1e-4)
    if how != "path":
        assert matrices[:, 1, 0] == pytest.approx(np.sin([0.1, 0.325]), abs=1e-4)
    emitter.raymarch.sonar.anchor = "FOLLOW"
    assert rings_at(60)["matrix"][:, 0, 3] == pytest.approx([6, 6], abs=1e-4)


def test_a_render_finds_the_anchor_of_an_emitter_that_the_viewport_hides(scene):
    emitter = mover("parent")
    stage.assign(emitter.raymarch.sonar, speed=0, range=0.5, falloff=0, interval=9)
    stage.key(emitter, PULSE, {10: 1})
    stage.plane(rotation=(np.pi / 2, 0, 0))
    scene.frame_set(60)
    expected = stage.render()
    assert np.flatnonzero(expected[36, :, 3]).mean() == pytest.approx(47.5 + 96 / (8 * 0.72), abs=1)
    emitter.hide_viewport = True
    assert np.array_equal(stage.render(), expected)


def test_footsteps_of_a_linked_overridden_ik_rig(scene, tmp_path):
    scene.frame_end = 203
    rig, foot = walking_rig(tmp_path)
    stage.select(foot)
    bpy.ops.raymarch.pulses_from_contacts()
    steps = np.arange(10, 201, 10)
    assert steps == fired_by(200)
    reader = stage.SceneReader()
    assert rings_at(200, reader)["matrix"][:, :3, 3] == pytest.approx(
        np.outer(steps, (0.1, 0, 0)) + (0, 0, 0.2), abs=2e-3
    )

    # Editing the motion moves the pulses, and working that out leaves the playhead and an unkeyed pose alone.
    stage.key(rig, "location", {200: (40, 0, 0)})
    bpy.context.view_layer.update()
    rig.pose.bones["Goal"].location.z = 0.9
    assert stage.read(reader).sonar.rings["matrix"][:, :3, 3] == pytest.approx(
        np.outer(steps, (0.2, 0, 0)) + (0, 0, 0.2), abs=2e-3
    )
    bpy.context.view_layer.update()
    assert (scene.frame_current, len(bpy.data.scenes)) == (200, 1)
    assert foot.matrix_world.translation.z == pytest.approx(0.9, abs=2e-3)

    foot.raymarch.sonar.speed = 12
    before = stage.read().sonar.key
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert stage.read().sonar.rings["travelled"][0] == 95
    assert np.frombuffer(stage.read().sonar.key[0], "f4") == pytest.approx(np.frombuffer(before[0], "f4"), abs=2e-3)


@pytest.mark.parametrize("look", [stage.read, stage.render])
def test_finding_anchors_leaves_a_simulation_alone(scene, look):
    emitter = mover("parent")
    cloth = stage.plane(1)
    cloth.modifiers.new("Cloth", "CLOTH")
    runs = []
    for fires in (False, True):
        if fires:
            stage.key(emitter, PULSE, {-3: 1, 1: 1, 5: 1})
        cloth.modifiers[0].settings.mass = 0.3  # clears the cache
        runs.append([])
        for frame in [*range(1, 13), 4, 10]:
            scene.frame_set(frame)
            if frame == 8:
                look()
            runs[-1].append(cloth.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices[0].co.z)
    assert runs[0] == runs[1]
    assert min(runs[0]) < -0.3


def test_a_frame_does_not_depend_on_the_frames_before(scene):
    emitter = mover("parent")
    stage.key(emitter, PULSE, {-5: 1, 3: 1, 12: 0.5}).modifiers.new("CYCLES")
    stage.key(emitter, SPEED, {0: 100, 30: 900}, "BEZIER")
    for item in (stage.emitter(), stage.shape(), stage.shape("BOX")):
        stage.key(item, "hide_viewport", {1: item.name == "Shape", 9: item.name != "Shape"})
    frames, reader = [1, 2, 30, 9.5, -7, 8, 400, 2], stage.SceneReader()

    def state(frame, reader):
        rings_at(frame)
        read = stage.read(reader)
        return read.sonar.key, read.solid.geometry_key

    assert [state(frame, reader) for frame in frames] == [state(frame, None) for frame in frames]


@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("solve", ["SPEED", "TIME"])
def test_reach_object_and_mark_arrivals(scene, solve, keyed):
    emitter, door = clock(speed=12, range=50), stage.cube((11, 0.3, 0.2))
    door.name = "Door"
    stage.key(emitter, PULSE, {40: 1})
    if keyed:
        stage.key(emitter, SPEED, {40: 6, 80: 20})
    stage.select(door, emitter)
    bpy.ops.raymarch.reach_object(frame=72, solve=solve)
    assert rings_at(72)["travelled"] == pytest.approx([10], abs=1e-3)
    bpy.ops.raymarch.mark_arrivals()
    assert [(marker.name, marker.frame) for marker in scene.timeline_markers] == [("Reaches Door", 72)]


def test_arrival_at_a_moving_shape(scene):
    stage.key(clock(), PULSE, {1: 1})
    ball = stage.shape()
    stage.key(ball, "location", {1: (30.5, 0, 0), 31: (0.5, 0, 0)})
    stage.select(ball)
    bpy.ops.raymarch.mark_arrivals()
    assert [marker.frame for marker in scene.timeline_markers] == [16]


def test_an_unreachable_object_is_named(scene):
    emitter, far = clock(range=2), stage.cube((9, 0, 0))
    stage.key(emitter, PULSE, {1: 1})
    stage.select(far, emitter)
    with pytest.raises(RuntimeError, match="Cube is beyond the range"):
        bpy.ops.raymarch.reach_object(frame=20)


def test_make_loop(scene):
    scene.frame_start, scene.frame_end = 5, 41
    stage.aim(scene.camera, (0, -7, 8))
    stage.plane()
    stage.emitter(), stage.emitter(form="SWEEP", range=3, color=(0, 1, 0))
    pulsing = mover("parent")
    stage.assign(pulsing.raymarch.sonar, range=9, color=(1, 0, 0))
    stage.key(pulsing, PULSE, {12: 1, 38: 1})
    stage.key(pulsing, SPEED, {5: 1, 41: 4})
    stage.select()
    bpy.ops.raymarch.make_loop()
    pictures = []
    for frame in (5, 42, 23):
        scene.frame_set(frame)
        pictures.append(stage.render())
    assert pictures[0][..., 0].max() > 0.5  # pulses from the end of the loop are still in flight
    assert pictures[1] == pytest.approx(pictures[0], abs=2e-3)
    assert stage.differing(pictures[2], pictures[0]) > 0.2


def test_contacts_take_their_strength_from_speed(scene):
    emitter = clock()
    heights = {1: 4, 11: 0, 21: 2, 31: 0, 40: 0}
    stage.key(
        emitter,
        "location",
        {**{frame: (0, 0, z) for frame, z in heights.items()}, 50: (3, 0, 0), 60: (2, 0, 0), 260: (2, 0, 9)},
    )
    stage.select(emitter)
    bpy.ops.raymarch.pulses_from_contacts(threshold=0.3)
    assert fired_by(100) == [11, 31, 50]
    assert rings_at(100)["strength"] == pytest.approx([1, 0.5, 0.75], abs=1e-3)


@pytest.mark.needs_audio
def test_pulses_from_sound(scene, tmp_path):
    time = np.arange(3 * 22050) / 22050
    samples = np.random.default_rng(0).normal(0, 0.003, len(time)) + 0.05 * np.sin(900 * time) * np.minimum(time, 1)
    for start, loudness in ((0.5, 0.8), (1.25, 0.4), (2.0, 0.8)):
        since = np.maximum(time - start, 0)
        samples += loudness * np.sin(2000 * since) * np.exp(-18 * since)
    with wave.open(str(tmp_path / "drüm.wav"), "wb") as sound:
        sound.setparams((1, 2, 22050, 0, "NONE", ""))
        sound.writeframes((samples * 32767).astype("<i2").tobytes())
    stage.select(clock())
    bpy.ops.raymarch.pulses_from_sound(filepath=str(tmp_path / "drüm.wav"), frame_start=10)
    assert fired_by(100) == [22, 40, 58]
    assert rings_at(100)["strength"] == pytest.approx([1, 0.5, 1], abs=0.1)
    with pytest.raises(RuntimeError, match=r"cannot read the sound .*missing"):
        bpy.ops.raymarch.pulses_from_sound(filepath=str(tmp_path / "missing.wav"))
