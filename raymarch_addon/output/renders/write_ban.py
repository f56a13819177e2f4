"""Keeps a render's thread from starting its engine in the middle of a panel's draw.

Older Blenders have one flag for all threads that bans writing while a panel draws. An engine that starts then restores
the ban when it ends, and no timer can edit the file until Blender restarts. Python changes threads only after its
switch interval, so a long one lets the draw finish first.
"""

import sys

from ... import compat
from ...scene.tracking.jobs import is_render_job_running

_SLOWEST_DRAW = 0.5  # seconds

_usual_interval: list[float] = []


def let_draws_finish() -> None:
    if compat.THREADS_SHARE_WRITE_BAN and is_render_job_running() and not _usual_interval:
        _usual_interval.append(sys.getswitchinterval())
        sys.setswitchinterval(_SLOWEST_DRAW)


def switch_threads_as_usual() -> None:
    if _usual_interval:
        sys.setswitchinterval(_usual_interval.pop())
