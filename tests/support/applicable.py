"""A pytest plugin that leaves out the tests which cannot apply to this Blender, and fails any test that skips."""

import sys

import bpy
import pytest

HAS = {
    "needs_binary": bool(bpy.app.binary_path),
    "needs_module": not bpy.app.binary_path,
    "needs_linux": sys.platform == "linux",
    "needs_audio": bpy.app.build_options.audaspace,
    "needs_blender_5_files": bpy.app.version >= (4, 5),
    "needs_compositor_stack": bpy.app.version >= (5, 3),
    "needs_opengl": "vulkan" not in sys.argv,
}


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if not all(HAS.get(mark.name, True) for mark in item.iter_markers())]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"a test may not skip: {report.longrepr}"
