"""Adds our passes to the multilayer EXR that Blender has just written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bpy.types import Scene

from ... import compat
from ...core.problems import RaymarchError
from .passes import DATA, Pass

if TYPE_CHECKING:
    from ...core.arrays import Array


class Destination(NamedTuple):
    paths: tuple[Path, ...]  # handlers cannot tell an animation from a still, whose name has no frame number
    view: str  # empty unless the file holds several
    is_half: bool

    @staticmethod
    def of(scene: Scene, view: str) -> "Destination":
        render = scene.render
        shares_file = bool(view) and render.image_settings.views_format == "MULTIVIEW"
        numbered = render.frame_path(frame=scene.frame_current, view="" if shares_file else view)
        stem, _, ending = numbered.rpartition(f"{scene.frame_current:04}")
        if stem.endswith(render.file_extension):
            stem, ending = stem.removesuffix(render.file_extension), ending or render.file_extension
        paths = (numbered,) if "#" in Path(render.filepath).name else (numbered, stem + ending)
        return Destination(tuple(map(Path, paths)), view * shares_file, render.image_settings.color_depth == "16")


def is_wanted(scene: Scene) -> bool:
    return scene.render.image_settings.file_format == "OPEN_EXR_MULTILAYER"


class PendingPasses:
    """Holds one render's passes until that render saves their frame. A Scene strip's render never does."""

    def __init__(self) -> None:
        self._held: dict[Destination, dict[str, dict[str, Array]]] = {}  # the channels of each part

    def hold(
        self, destination: Destination, view_layer: str, passes: Mapping[str, Pass], pictures: Mapping[str, "Array"]
    ) -> None:
        for name, wanted in passes.items():
            part = ".".join(filter(None, (view_layer, name, destination.view)))
            pixels = pictures[wanted.picture][..., wanted.columns]
            if destination.is_half and wanted.picture != DATA:
                pixels = pixels.astype("f2")
            prefix = f"{part}." if compat.READS_FULL_EXR_CHANNEL_NAMES else ""
            channels = {prefix + channel: pixels[..., index] for index, channel in enumerate(wanted.channels)}
            self._held.setdefault(destination, {})[part] = channels

    def append(self) -> None:
        from ...core import exr

        while self._held:
            destination, parts = self._held.popitem()
            written = max(destination.paths, key=lambda path: path.stat().st_mtime_ns if path.is_file() else 0)
            try:
                exr.append(written, parts, destination.view)
            except OSError as error:
                raise RaymarchError(f"{written}: the passes cannot be added: {error.strerror}") from error
