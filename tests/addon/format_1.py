"""Wrote data/format_1.*, with Blender 4.2: a file that uses every setting, its values and its picture.

Those files must never be written again. A later format gets a script and files of its own.
"""

import json
import sys
from pathlib import Path

import bpy
import numpy as np

DATA = Path(__file__).parents[1] / "data"


def values_of(settings):
    values = {}
    for setting in settings.bl_rna.properties:
        value = getattr(settings, setting.identifier)
        if setting.is_runtime and isinstance(value, bpy.types.PropertyGroup):
            values[setting.identifier] = values_of(value)
        elif setting.is_runtime and setting.identifier != "dependency":
            values[setting.identifier] = (
                list(value) if getattr(setting, "is_array", False) else getattr(value, "name", value)
            )
    return values


def snapshot(scene):
    return {
        owner.name: values_of(owner.raymarch)
        for owner in (scene, *scene.objects)
        if owner == scene or owner.type == "EMPTY"
    }


def vary(settings, index, **chosen):
    """Moves each setting off its default. Successive indices go through every enum item."""
    for setting in settings.bl_rna.properties:
        name = setting.identifier
        if not setting.is_runtime or name in {*chosen, "dependency", "format_version"} or setting.type == "POINTER":
            continue
        value = getattr(settings, name)
        if setting.type == "ENUM":
            value = setting.enum_items[index % len(setting.enum_items)].identifier
        elif setting.type == "BOOLEAN":
            value = [index == 3, False, False] if setting.is_array else value ^ (index % 2 == 1)
        elif setting.type == "FLOAT":
            value = np.multiply(value, 0.9) + 0.03 * (name != "shell" or index == 2)
        else:
            value = value + "!" if setting.type == "STRING" else np.add(value, index == 5).tolist()
        setattr(settings, name, value)
    for name, value in chosen.items():
        setattr(settings, name, value)


def write():
    import stage
    from test_shapes import curve_through

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = stage.prepare(bpy.context.scene)
    stage.aim(scene.camera, (0, -8, 8))
    held = stage.collection("Held")
    stage.plane(location=(0, 0, -0.5), collection=held)
    source = (
        curve_through([(-1, -1), (1, -1), (0, 1)], closed=True),
        curve_through([(-1, 0, 0), (1, 0, 1)], closed=False),
    )
    group = stage.group(blend=0.1)
    for index in range(21):
        item = stage.shape(
            location=(index % 6 - 2.5, index // 6 * 1.3 - 2, -0.6 * (index == 6)),
            scale=0.4,
            parent=group if index > 15 else None,
        )
        operation = "UNION" if index < 17 else ("SUBTRACT", "INTERSECT", "PAINT", "MORPH")[index - 17]
        flat = {"twist": 0, "bend": 0, "noise": 0, "mute": True} if index == 6 else {"mute": index == 18}
        vary(
            item.raymarch.sdf,
            index,
            operation=operation,
            order=index,
            look="VOLUME" if index == 1 else "SOLID",
            source=source[index == 15],
            **flat,
        )
    for index in range(7):
        item = stage.emitter((index - 3, 0, 0.3))
        linked = held if index == 2 else None
        vary(
            item.raymarch.sonar,
            index,
            mute=index == 5,
            range=2,
            receivers=linked,
            blockers=linked,
            look_from=scene.objects["Emitter"] if index == 6 else None,
        )
        stage.key(item, "raymarch.sonar.pulse", {2: 0.8})
    vary(scene.raymarch, 5, shading="FLAT", render_samples=1, undarkened=held, use_passes=False)
    scene.frame_set(20)
    bpy.ops.raymarch.enable_render()
    np.save(DATA / "format_1.npy", stage.render().astype("f2"))
    scene.render.filepath = "//"
    bpy.data.libraries.write(str(DATA / "format_1.blend"), set(bpy.data.scenes), compress=True)
    (DATA / "format_1.json").write_text(json.dumps(snapshot(scene), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    sys.path.insert(0, str(DATA.parents[1] / "tools"))
    import checkout

    checkout.load().register()
    write()
