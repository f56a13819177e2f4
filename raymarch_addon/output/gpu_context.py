"""The GPU for work on the main thread."""

import gpu

from .. import compat
from ..render.shaders import Shaders
from .overlay import overlay


def main_shaders() -> Shaders:
    """The viewport's shaders. Without a window, this starts the GPU first."""
    try:
        gpu.state.blend_get()
    except SystemError:
        compat.start_gpu()
    return overlay.shaders
