"""Declares what a render's session asks of each part of the effect. All of it runs on the main thread."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bpy.types import Depsgraph, Object, Scene

from .main_thread import Steps

if TYPE_CHECKING:
    from .moment import Moment


class ShutterReader(ABC):
    """Needs the scene at further times while the shutter is open."""

    @property
    @abstractmethod
    def times(self) -> Sequence[float]:
        """Returns those times, in frames."""

    @abstractmethod
    def read(self, moment: "Moment") -> None:
        """Takes what it needs of one of them."""


class Stage(ABC):
    """Serves one part of the effect, for the length of one render."""

    def prepare(self, scene: Scene) -> None:  # noqa: B027
        """Makes the edits that must come before the render's depsgraph is built."""

    def update_geometry(self, depsgraph: Depsgraph) -> Steps:
        """Changes the user's own geometry for one frame of one view layer, before any stage reads it."""
        yield from ()

    @abstractmethod
    def read(self, now: "Moment", camera: Object) -> ShutterReader | None:
        """Reads one frame of one view layer, or raises the reason why it cannot be rendered."""

    @abstractmethod
    def write(self, now: "Moment") -> Steps:
        """Puts what was read last where the engine or the compositor will find it."""

    def leave_out(self) -> None:  # noqa: B027
        """Hides the effect until the next `write`, from another scene that the compositor renders."""

    def show_failure(self, scene: Scene) -> None:  # noqa: B027
        """Replaces what the last frame left."""

    def frame_saved(self) -> None:  # noqa: B027
        """Follows the saving of a frame's file. Only this runs on the render's own thread."""

    def close(self) -> None:  # noqa: B027
        """Follows the last frame, however the render ended."""
