"""A second Blender that opens each saved state afresh, and so shares no cache with the one under test."""

import pickle
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import bpy
import checkout
import numpy as np

_DONE = "fresh: done"


def state(reader):
    """What a reader sees, as arrays that do not depend on the process."""
    import stage

    frame = stage.read(reader)
    meshes = reader.read_meshes(bpy.context.evaluated_depsgraph_get())
    seen = {"meshes": sorted(_summary(meshes, row) for row in range(len(meshes.which)))}
    seen["problems"] = [len(frame.problems)]
    if frame.sonar:
        seen |= {name: frame.sonar.rings[name] for name in frame.sonar.rings.dtype.names if name != "selected"}
        seen["darkness"] = [frame.sonar.darkness]
    if frame.solid:
        seen["shapes"] = [crc32(pickle.dumps(frame.solid.geometry_key))]
    if frame.lighting:
        seen["sky"] = frame.lighting.sky.picture
    return {name: np.asarray(values, float) for name, values in seen.items()}


def _summary(meshes, row):
    which, matrix = meshes.which[row], meshes.matrices[row]
    geometry, material = meshes.geometries[which], meshes.opacities[which]
    corners = geometry.positions[geometry.triangles.corners.ravel()] @ matrix[:3, :3].T + matrix[:3, 3]
    opacity = material.constants.sum() + sum(picture.pixels.mean() for picture in material.pictures) if material else 1
    marks = meshes.links[row], meshes.is_seen[row], meshes.casts_shadow[row]
    return len(corners), *np.abs(corners).mean(axis=0).round(4), round(opacity, 4), *marks


def command_for(script):
    """Starts another Blender of this kind, in which the tests' modules can be imported."""
    start = (
        [bpy.app.binary_path, "-b", "--factory-startup", "--python-expr"]
        if bpy.app.binary_path
        else [sys.executable, "-c"]
    )
    paths = [str(checkout.ROOT / "tools"), str(Path(__file__).parent)]
    return [*start, f"import sys; sys.path[:0] = {paths!r}\n{script}"]


def picture_without_add_on(path):
    """The file's render and its snapshot, from a Blender that has never loaded the add-on."""
    import stage

    script = f"""import bpy, pickle, snapshot
bpy.ops.wm.open_mainfile(filepath={str(path)!r})
open({f"{path}.pickle"!r}, "wb").write(pickle.dumps(snapshot.snapshot()))
bpy.context.scene.render.image_settings.file_format, bpy.context.scene.cycles.samples = "OPEN_EXR", 1
bpy.context.scene.render.filepath = {f"{path}.exr"!r}
bpy.ops.render.render(write_still=True)"""
    subprocess.run(command_for(script), check=True, timeout=120, capture_output=True)
    return stage.load(f"{path}.exr"), pickle.loads(Path(f"{path}.pickle").read_bytes())


class FreshBlender:
    def __init__(self, folder):
        self._file = folder / "state.blend"
        script = f"import fresh; fresh.serve({str(self._file)!r})"
        self._process = subprocess.Popen(command_for(script), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self):
        self._process.communicate(timeout=60)

    def ask(self, question):
        """The "state" or the "picture" of the file as it is now."""
        bpy.ops.wm.save_as_mainfile(filepath=str(self._file), copy=True, relative_remap=False)
        print(question, file=self._process.stdin, flush=True)
        assert any(_DONE in line for line in self._process.stdout), "the other Blender has ended"
        return pickle.loads(self._file.with_suffix(".pickle").read_bytes())

    def assert_same_state(self, reader, note=""):
        own, expected = state(reader), self.ask("state")
        assert own.keys() == expected.keys(), note
        for name, values in expected.items():
            np.testing.assert_allclose(own[name], values, rtol=0, atol=2e-4, err_msg=f"{name} {note}")


def serve(path):
    checkout.load().register()
    import stage

    for question in sys.stdin:
        bpy.ops.wm.open_mainfile(filepath=path)
        answer = state(stage.SceneReader()) if question.strip() == "state" else stage.render()
        Path(path).with_suffix(".pickle").write_bytes(pickle.dumps(answer))
        print(_DONE, flush=True)
