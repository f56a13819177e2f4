"""Random small shots: no frame fails, every mix of modes agrees with the layer, and the file stays as it was.

RANDOM_SHOTS sets how many seeds run.
"""

import os
from random import Random

import bpy
import numpy as np
import pytest
import stage
from snapshot import snapshot

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.status import status

LENGTH = 6  # frames
BLACK = {"color": (0, 0, 0), "ior": 1}


def black_material():
    material = bpy.data.materials.new("Black")
    shader = compat.ensure_node_tree(material).nodes["Principled BSDF"]
    shader.inputs["Base Color"].default_value, shader.inputs["IOR"].default_value = (0, 0, 0, 1), 1
    return material


def place(random):
    return random.uniform(-2.5, 2.5), random.uniform(-2, 2), random.uniform(0.3, 1.2)


def come_and_go(random, item, mute):
    frames = sorted(random.sample(range(1, LENGTH + 1), 2))
    path, is_off = random.choice(["hide_render", mute, None]), random.random() < 0.5
    if path:
        stage.key(item, path, {0: is_off, frames[0]: not is_off, frames[1]: is_off}, "CONSTANT")


def add_props(random, collection):
    for _ in range(random.randint(0, 2)):
        prop = stage.plane(1.5, place(random), collection=collection)
        prop.visible_diffuse = prop.visible_glossy = False
        for material in random.choice([[], [None], [black_material()], [None, black_material()]]):
            prop.data.materials.append(material)


def add_effect(random, collection):
    for _ in range(random.randint(0, 2)):
        look = {"color": [random.random() for _ in "RGB"], "speed": 12, "interval": 2, "exponent": 2, "range": 5}
        mode, has_shadows = random.choice(["PULSES", "CONTINUOUS"]), random.random() < 0.3
        emitter = stage.emitter(place(random), mode=mode, line_of_sight=has_shadows, collection=collection, **look)
        stage.key(emitter, "raymarch.sonar.pulse", {random.randint(1, LENGTH): 1})
        come_and_go(random, emitter, "raymarch.sonar.mute")
    for _ in range(random.randint(0, 2)):
        shape = stage.shape(random.choice(["SPHERE", "BOX"]), scale=0.5, blend=0.3, collection=collection, **BLACK)
        shape.visible_diffuse = shape.visible_glossy = False
        stage.key(shape, "location", {0: place(random), LENGTH: place(random)})
        come_and_go(random, shape, "raymarch.sdf.mute")


def linked_collection(random, path):
    held = stage.collection("Asset", linked=False)
    add_props(random, held), add_effect(random, held)
    bpy.data.libraries.write(str(path), {held})
    bpy.data.batch_remove([held, *held.objects])
    bpy.data.orphans_purge(do_recursive=True)
    with bpy.data.libraries.load(str(path), link=True) as (found, loaded):
        loaded.collections = found.collections
    return loaded.collections[0]


def build(scene, random, folder):
    asset = linked_collection(random, folder / "library.blend")
    if random.random() < 0.5:
        scene.collection.children.link(asset)
    else:
        stage.assign(stage.instance(asset, (0.5, 0, 0)), visible_diffuse=False, visible_glossy=False)
    stage.assign(stage.plane(7), visible_diffuse=False, visible_glossy=False).data.materials.append(black_material())
    add_props(random, None), add_effect(random, None)
    stage.aim(scene.camera, (1, -7, 7))

    def is_on():
        return random.random() < 0.35

    scene.frame_start = random.choice([0, 1])
    scene.frame_end, render = LENGTH, scene.render
    stage.assign(render, resolution_x=64, resolution_y=48, film_transparent=True, filter_size=0.01)
    stage.assign(render, use_persistent_data=is_on(), use_simplify=is_on(), frame_map_new=50 if is_on() else 100)
    stage.assign(render, use_border=is_on(), border_min_x=0.2, border_max_y=0.8, use_crop_to_border=is_on())
    stage.assign(scene.cycles, samples=1, filter_width=0.01, use_denoising=False, texture_limit_render="128")
    scene.view_layers[0].material_override = black_material() if is_on() else None
    scene.raymarch.use_passes, scene.raymarch.shadows, scene.raymarch.ambient_occlusion = is_on(), False, False
    compat.set_file_format(render.image_settings, "OPEN_EXR")
    render.image_settings.color_mode = "RGBA"
    bpy.ops.raymarch.enable_render()


def frames_of(scene, folder):
    scene.render.filepath = f"{folder}/"
    bpy.ops.render.render(animation=True)
    assert not status.render_failure
    return [stage.load(path) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_SHOTS", 8))))
def test_a_random_shot(scene, tmp_path, seed):
    random = Random(seed)
    build(scene, random, tmp_path)
    scene.render.engine = "CYCLES"
    expected = frames_of(scene, tmp_path / "layer")
    assert len(expected) == LENGTH + 1 - scene.frame_start
    for shapes, sonar in (("NATIVE", "NATIVE"), random.choice([("NATIVE", "LAYER"), ("LAYER", "NATIVE")])):
        stage.assign(scene.raymarch, render_shapes=shapes, render_sonar=sonar)
        before = snapshot()
        frames = frames_of(scene, tmp_path / f"{shapes} {sonar}")
        assert snapshot() == before
        wrong = [stage.differing(frame, own, 0.1) for frame, own in zip(frames, expected, strict=True)]
        assert np.max(wrong) < 0.02, (shapes, sonar, wrong)
