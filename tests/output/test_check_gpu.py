"""Check This GPU passes here, and notices a card that draws wrongly."""

import bpy
import pytest

from raymarch_sonar.raymarch_addon.output.check import pictures, report
from raymarch_sonar.raymarch_addon.render.gpu.device import Device
from raymarch_sonar.raymarch_addon.render.gpu.glsl import passes


def test_it_passes_and_leaves_the_file_alone(startup_scene, capsys):
    before = [item.name for kind in (bpy.data.objects, bpy.data.scenes, bpy.data.images) for item in kind]
    assert bpy.ops.raymarch.check_gpu() == {"FINISHED"}
    text = capsys.readouterr().out
    assert "All checks passed" in text
    assert text.count("Compiling ") == len(passes())
    assert text.count(": right") == len(pictures.CHECKS)
    after = [item.name for kind in (bpy.data.objects, bpy.data.scenes, bpy.data.images) for item in kind]
    assert set(after) - {"Render Result"} == set(before) - {"Render Result"}


def test_a_card_that_skips_compute_passes_fails_it(startup_scene, monkeypatch):
    monkeypatch.setattr(Device, "compute", lambda *_, **__: None)
    monkeypatch.setattr(report, "passes", dict)
    monkeypatch.setattr(report, "_time_a_frame", lambda _: "untimed")
    monkeypatch.setattr(report, "CHECKS", {name: pictures.CHECKS[name] for name in ("121 spheres", "Rings")})
    with pytest.raises(RuntimeError, match="2 checks failed"):
        bpy.ops.raymarch.check_gpu()
