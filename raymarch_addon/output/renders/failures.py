"""Tells of a frame that could not be rendered."""

import os
import sys
import traceback

import bpy

from ...core.problems import RaymarchError
from ..viewport.status import status

_RENDER_FLAGS = frozenset({"-a", "--render-anim", "-f", "--render-frame"})


def report_failure(error: Exception) -> str:
    """Gives the message. A farm's job ends here: it has nothing unsaved, and only its exit code marks it as failed."""
    if not isinstance(error, RaymarchError):
        traceback.print_exception(error)
    status.render_failure = message = f"Raymarch & Sonar could not render: {error}"
    print(f"Error: {message}", flush=True)
    if bpy.app.background and not _RENDER_FLAGS.isdisjoint(sys.argv):
        os._exit(1)  # `sys.exit` can hang in mid-render
    return message
