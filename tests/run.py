"""Runs the suite in whichever Blender runs this file: the bpy wheel or a binary."""

import gc
import sys
import typing
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
sys.path[:0] = [str(TESTS.parent / "tools"), str(TESTS / "support")]  # older pytests load plugins before their path
import checkout  # noqa: E402

arguments = checkout.arguments()
has_paths = any(argument.startswith("tests/") for argument in arguments)
code = pytest.main(["--tb=short", *([] if has_paths else [str(TESTS)]), *arguments])
# Once its own glTF add-on has run, the 4.2 module crashes on exit while `typing` keeps that add-on's classes alive.
for clear_cache in typing._cleanups:
    clear_cache()
gc.collect()  # the tests' own renderers must go while there is still a GPU
sys.exit(code)
