"""Provides samplers for the length of one job."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ...core.shapes.program import ShapeProgram
from ..gpu.device import Device
from ..gpu.shaders import Shaders
from .sampler import Sampler


@contextmanager
def sampling(shaders: Callable[[], Shaders]) -> Iterator[Callable[[ShapeProgram], Sampler]]:
    """Gives a function that makes samplers, and frees their GPU memory at the end. Only the first needs a GPU."""
    with ExitStack() as cleanup:
        devices: dict[object, Device] = {}  # one for each geometry, which it prunes once

        def sampler_of(program: ShapeProgram) -> Sampler:
            if program.geometry_key not in devices:
                devices[program.geometry_key] = device = Device(shaders())
                cleanup.callback(device.release)
            return Sampler(devices[program.geometry_key], program)

        yield sampler_of
