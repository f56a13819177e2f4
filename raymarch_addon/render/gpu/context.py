"""Provides the GPU for work on the main thread."""

from ... import compat
from ...lifetime import release_with_addon
from . import mesa
from .shaders import Shaders

_shaders = Shaders()
release_with_addon(_shaders.clear)


def main_shaders() -> Shaders:
    """Returns the main thread's shaders, with a current context to use them in."""
    compat.start_gpu()
    if mesa.loses_shaders():
        mesa.reset_state_cache()
    return _shaders
