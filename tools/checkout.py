"""Loads this checkout as the package `raymarch_sonar`, whatever its folder is called."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]


def load() -> ModuleType:
    if "raymarch_sonar" not in sys.modules:
        spec = importlib.util.spec_from_file_location("raymarch_sonar", ROOT / "__init__.py")
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules["raymarch_sonar"]


def arguments() -> list[str]:
    """What follows "--", where Blender stops reading its own."""
    return sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
