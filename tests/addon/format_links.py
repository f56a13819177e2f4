"""Wrote data/format_*_links_*: compositors that are linked to the effect, and their pictures.

It ran on Blender 4.2 and 5.2, with the tests and tools of each format's release on the path.
Never write those files again.
"""

import sys

import bpy
import numpy as np
from formats import DATA

from raymarch_sonar.raymarch_addon.output.layer import graph

KINDS = ("Plain", "Passes", "Faded")


def write(number):
    import stage
    from test_compositor import glowing

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    pictures = []
    for kind in KINDS:
        scene = bpy.context.window.scene = bpy.data.scenes.new(kind)
        stage.prepare(scene)
        stage.assign(scene.render, engine="CYCLES", resolution_percentage=50)
        stage.assign(scene.cycles, samples=1, use_denoising=False)
        stage.aim(scene.camera, (3, -7, 4))
        glowing(stage.plane(), (0.1, 0.3, 0.1))
        stage.shape(location=(0, 0, 0.5), color=(1, 0, 0)), stage.emitter((1, -1, 0))
        bpy.ops.raymarch.enable_render()
        tree = graph.tree_of(scene)
        ours = {node["raymarch_node"]: node for node in tree.nodes}
        mix, layer = (ours["mix"], ours["layer"]) if number == 1 else [ours["effect"]] * 2
        if kind == "Passes":
            scene.raymarch.use_passes = True
            invert, over = tree.nodes.new("CompositorNodeInvert"), tree.nodes.new("CompositorNodeAlphaOver")
            tree.links.new(mix.outputs[0], invert.inputs["Color"])
            tree.links.new(invert.outputs[0], over.inputs[stage.compat.BACKGROUND_INPUT])
            tree.links.new(layer.outputs["Shapes"], over.inputs[stage.compat.FOREGROUND_INPUT])
            tree.links.new(over.outputs[0], ours["output"].inputs[0])
        if kind == "Faded" and number == 1:
            next(socket for socket in mix.inputs if socket.name.startswith("Fac")).default_value = 0.4
        pictures.append(stage.render(scene).astype("f2"))
        scene.render.filepath = "//"
    bpy.data.scenes.remove(bpy.data.scenes["Scene"])
    name = "format_{}_links_{}_{}".format(number, *bpy.app.version)
    np.savez_compressed(DATA / f"{name}.npz", **dict(zip(KINDS, pictures, strict=True)))
    bpy.data.libraries.write(str(DATA / f"{name}.blend"), set(bpy.data.scenes), compress=True)


if __name__ == "__main__":
    import checkout

    checkout.load().register()
    write(int(sys.argv[1]))
