"""The GPU for work on the main thread."""

from .. import compat
from ..render.shaders import Shaders
from .overlay import overlay


def main_shaders() -> Shaders:
    """The viewport's shaders, with a context to use them in."""
    compat.start_gpu()
    return overlay.shaders
