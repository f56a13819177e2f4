"""What the scripts that wrote the files in tests/data share with the tests that open them."""

import json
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


def save(scene, name, picture):
    np.save(DATA / f"{name}.npy", picture.astype("f2"))
    scene.render.filepath = "//"
    bpy.data.libraries.write(str(DATA / f"{name}.blend"), set(bpy.data.scenes), compress=True)
    (DATA / f"{name}.json").write_text(json.dumps(snapshot(scene), separators=(",", ":")) + "\n")
