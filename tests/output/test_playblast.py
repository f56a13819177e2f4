import bpy
import numpy as np
import pytest
import stage

from raymarch_sonar.raymarch_addon import compat
from raymarch_sonar.raymarch_addon.output.viewport.playblast import playblast


@pytest.fixture
def shot(scene, tmp_path):
    scene.render.engine, scene.frame_start, scene.frame_end = "BLENDER_WORKBENCH", 3, 5
    scene.raymarch.viewport_samples = 1
    scene.render.filepath = str(tmp_path / "blast_")
    stage.cube((0, -1, -1), 0.8)
    stage.key(stage.shape(color=(1, 0.2, 0)), "location", {3: (-1.5, 0, 0), 5: (1.5, 0, 0)})
    stage.select()
    return scene


def viewport():
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    return area.spaces[0], area.regions[-1]


def state(scene):
    bpy.context.view_layer.update()
    counts = [len(kind) for kind in (bpy.data.scenes, bpy.data.sounds)] + [
        image.name for image in bpy.data.images if image.type != "RENDER_RESULT"
    ]
    return (
        scene.frame_current,
        scene.render.filepath,
        scene.render.image_settings.file_format,
        bpy.data.objects["Shape"].location[:],
        counts,
    )


@pytest.mark.parametrize(
    ("overlays", "shading", "transform"),
    [
        (True, "SOLID", "Standard"),
        (False, "SOLID", "Standard"),
        (False, "RENDERED", "AgX"),
        (False, "RENDERED", "Filmic"),
    ],
)
def test_frames_show_the_effect_as_f12_does(shot, tmp_path, overlays, shading, transform):
    space, _ = viewport()
    space.overlay.show_overlays, space.shading.type = overlays, shading
    stage.assign(shot.view_settings, view_transform=transform, exposure=0.7 * (shading == "RENDERED"))
    shot.render.dither_intensity = 0
    bpy.context.view_layer.update()
    bpy.data.objects["Shape"].location.z = 5  # an unkeyed change
    before = state(shot)
    bpy.ops.raymarch.playblast()
    assert state(shot) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"blast_000{frame}.png" for frame in (3, 4, 5)]
    shot.render.engine = "RAYMARCH"
    for frame in (3, 4):
        shot.frame_set(frame)
        expected, blast = stage.render(file_format="PNG"), stage.load(tmp_path / f"blast_000{frame}.png")
        opaque, mostly_red = expected[..., 3] == 1, blast[..., 0] > blast[..., 2] + 0.2
        assert np.abs(blast - expected)[opaque & mostly_red].max() < 0.012
        assert (opaque != mostly_red).mean() < 0.005


@pytest.mark.needs_audio
def test_video_with_sound(shot, tmp_path):
    import aud

    aud.Sound.sine(440, 44100).limit(0, 2).write(
        str(tmp_path / "tone.wav"), 44100, aud.CHANNELS_MONO, aud.FORMAT_S16, aud.CONTAINER_WAV, aud.CODEC_PCM
    )
    compat.strips_of(shot).new_sound("Tone", str(tmp_path / "tone.wav"), 1, 1)
    shot.frame_end = 14
    compat.set_file_format(shot.render.image_settings, "FFMPEG")
    stage.assign(shot.render.ffmpeg, format="MPEG4", codec="H264", audio_codec="AAC")
    before = state(shot)
    bpy.ops.raymarch.playblast()
    assert state(shot) == before
    video = str(tmp_path / "blast_0003-0014.mp4")
    assert bpy.data.movieclips.load(video).frame_duration == 12
    assert np.abs(aud.Sound(video).data()).max() > 0.3


def test_cancelling_leaves_everything_as_it_was(shot, tmp_path):
    before = state(shot)
    steps = playblast(bpy.context, *viewport(), through_camera=True)
    next(steps)
    steps.close()
    assert state(shot) == before
    assert not list(tmp_path.iterdir())
