"""Renders scenes to arrays of display colours, lays those out, and saves them for the manual."""

import tempfile

import bpy
import checkout
import numpy as np

FOLDER = checkout.ROOT / "docs" / "images"
_GAP = 4  # pixels


def load(path: str, height: int = 0) -> np.ndarray:
    """Rows of RGBA, from the bottom."""
    image = bpy.data.images.load(path)
    if height:
        image.scale(image.size[0] * height // image.size[1], height)
    pixels = np.array(image.pixels[:], "f4").reshape(image.size[1], image.size[0], 4)
    bpy.data.images.remove(image)
    return pixels


def render(width: int, samples: int) -> np.ndarray:
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = width, width * 9 // 16
    scene.cycles.samples = scene.eevee.taa_render_samples = samples
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/picture.png"
        bpy.ops.render.render(write_still=True, scene=scene.name)
        return load(scene.render.filepath)


def sheet(pictures: list[np.ndarray], columns: int) -> np.ndarray:
    """Side by side from the top left. Those in one row must be equally high."""
    spaced = [np.pad(picture, ((0, _GAP), (0, _GAP), (0, 0))) for picture in pictures]
    rows = [np.hstack(spaced[start : start + columns]) for start in range(0, len(spaced), columns)]
    return np.vstack(rows[::-1])[:-_GAP, :-_GAP]


def save(pixels: np.ndarray, name: str) -> None:
    image = bpy.data.images.new(name, pixels.shape[1], pixels.shape[0])
    image.pixels.foreach_set(np.dstack([pixels[..., :3], np.ones(pixels.shape[:2])]).astype("f4").ravel())
    image.file_format = "JPEG"
    image.save(filepath=str(FOLDER / f"{name}.jpg"), quality=93)
