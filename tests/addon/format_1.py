"""Wrote data/format_1.*, with Blender 4.2: a file that uses every setting, its values and its picture.

Those files must never be written again. A later format gets a script and files of its own.
"""

import sys

import bpy
from formats import DATA, save, vary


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
    save(scene, "format_1", stage.render())


if __name__ == "__main__":
    sys.path.insert(0, str(DATA.parents[1] / "tools"))
    import checkout

    checkout.load().register()
    write()
