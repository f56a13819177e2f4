"""Runs the window tests in this Blender's real window.

Blender must get back to its event loop between steps. So pytest runs on a thread, and each test is a
generator that a timer steps on the main thread. It yields how many seconds to wait.
"""

import faulthandler
import os
import queue
import sys
import threading
from pathlib import Path

import bpy
import pytest

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE), str(HERE.parent / "support"), str(HERE.parent / "addon"), str(HERE.parents[1] / "tools")]
import checkout  # noqa: E402

checkout.load().register()
import screen  # noqa: E402

_TIME_LIMIT = 240 + int(os.environ.get("SOAK_STEPS", 0))  # seconds for one test


class OnMainThread:
    def __init__(self):
        self._tests, self._outcomes, self._running = queue.Queue(), queue.Queue(), None

    def pytest_pyfunc_call(self, pyfuncitem):
        arguments = {name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
        self._tests.put(screen.in_fresh_file(pyfuncitem.obj.steps(**arguments), pyfuncitem.name))
        if error := self._outcomes.get(timeout=_TIME_LIMIT):
            raise error
        return True

    def pytest_runtest_logreport(self, report):
        if report.failed:  # at once, in case a later test hangs
            print(f"\n{report.nodeid}\n{report.longreprtext}", flush=True)

    def step(self):
        if not self._running and not self._tests.empty():
            self._running = self._tests.get()
        try:
            if self._running:
                with screen.context():
                    return next(self._running) or 0.01
        except BaseException as outcome:
            self._running = None
            self._outcomes.put(None if isinstance(outcome, StopIteration) else outcome)
        return 0.01


def run(plugin):
    # Only Python's output is captured, so that the message of an abort gets out.
    options = ["--noconftest", "-p", "no:faulthandler", "-rN", "--tb=short", "--capture=sys"]
    code = pytest.main([str(HERE), *options, *checkout.arguments()], plugins=[plugin])
    sys.stdout.flush()
    os._exit(code)


faulthandler.enable(all_threads=False)  # Blender's own crash report has no Python lines
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.smooth_view = 0
stepper = OnMainThread()
bpy.app.timers.register(stepper.step, first_interval=0.5, persistent=True)
threading.Thread(target=run, args=(stepper,), daemon=True).start()
