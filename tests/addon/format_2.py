"""Wrote data/format_2.*, with Blender 4.2: a file that uses every setting of that format, its values and its picture.

Those files must never be written again.
"""

import sys

import bpy
from formats import DATA, save, vary


def write():
    import stage

    from raymarch_sonar.raymarch_addon.authoring.sources import starter_source

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = stage.prepare(bpy.context.scene)
    stage.aim(scene.camera, (0, -8, 8))
    held = stage.collection("Held")
    stage.plane(location=(0, 0, -0.5))
    stage.plane(1, (2, 2.5, 0), collection=held)
    material = bpy.data.materials.new("Material")
    settings = bpy.types.Object.bl_rna.properties["raymarch"].fixed_type.properties["sdf"].fixed_type.properties
    operations = [item.identifier for item in settings["operation"].enum_items]
    for index, kind in enumerate(item.identifier for item in settings["shape"].enum_items):
        place = index % 6 - 2.5, index // 6 * 1.3 - 2, 0
        group = stage.group()
        item = stage.shape(location=place, scale=0.4, parent=group)
        source = None
        if kind in {"EXTRUSION", "TUBE", "REVOLVE", "MESH", "POINTS"}:
            source = stage.assign(stage.link(starter_source(kind)), hide_render=True)
        plain = {"twist": 0, "bend": 0, "noise": 0} if kind == "PLANE" or source else {}
        chosen = {"operation": "UNION", "look": "SOLID", "mute": kind == "PLANE", "detail": 24, **plain}
        chosen["keep_apart"] = index == len(operations)
        vary(item.raymarch.sdf, index, source=source, material=material if index == 2 else None, **chosen)
        if index < len(operations):
            tool = stage.shape(location=place, scale=(0.25, 0.25, 0.6), parent=group, color=(1, 0, 0), order=9)
            stage.assign(tool.raymarch.sdf, operation=operations[index], influence=0.8, relief=0.1)

    image = stage.assign(bpy.data.images.new("Image", 32, 32), generated_type="UV_GRID")
    ramp = stage.assign(bpy.data.textures.new("Ramp", "BLEND"), use_color_ramp=True)
    for index in range(9):
        item = stage.emitter((index % 5 * 1.5 - 3, index // 5 * 3 - 1, 0.3))
        answers = held if index == 8 else None
        linked = {
            "highlights": answers,
            "echoes": answers,
            "pattern_image": image,
            "trail_ramp": ramp if index == 4 else None,
        }
        vary(item.raymarch.sonar, index, mute=False, range=2, **linked)
        stage.key(item, "raymarch.sonar.pulse", {2: 0.8})
    vary(scene.raymarch, 5, shading="FLAT", render_samples=1, use_passes=False, is_left_out=False)
    scene.frame_set(20)
    bpy.ops.raymarch.enable_render()
    save(scene, "format_2", stage.render())


if __name__ == "__main__":
    sys.path[:0] = [str(DATA.parents[1] / folder) for folder in ("tools", "tests/support")]
    import checkout

    checkout.load().register()
    write()
