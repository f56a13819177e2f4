"""Loads this checkout as the package `raymarch_sonar`, whatever its folder is called."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]


def load(root: Path = ROOT, name: str = "raymarch_sonar") -> ModuleType:
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, root / "__init__.py")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def arguments() -> list[str]:
    """What follows "--", where Blender stops reading its own."""
    return sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
