"""Bridges the places where the type stubs of the gpu module are wrong, so that no other file needs an ignore."""

from contextlib import AbstractContextManager
from typing import Any

from gpu.types import GPUFrameBuffer

from ...core.arrays import Array


def as_buffer(data: Array | bytes) -> Any:
    """Returns its argument. Blender takes anything with the buffer protocol, where the stubs ask for a sequence."""
    return data


def enum_item(name: str) -> Any:
    """Returns the enum item for a name that is known only at run time. The stubs accept only literals."""
    return name.upper()


def binding(framebuffer: GPUFrameBuffer) -> AbstractContextManager[None]:
    return framebuffer.bind()  # type: ignore[func-returns-value, return-value]
