"""Packs and validates the extension with Blender's own tool."""

import subprocess
import sys
from pathlib import Path

import bpy

ROOT = Path(__file__).resolve().parents[1]


def build(folder: Path) -> Path:
    tool = Path(bpy.utils.system_resource("SCRIPTS", path="addons_core/bl_pkg/cli")) / "blender_ext.py"
    folder.mkdir(exist_ok=True)
    archive = folder / "raymarch_sonar.zip"
    subprocess.run([sys.executable, tool, "build", "--source-dir", ROOT, "--output-filepath", archive], check=True)
    subprocess.run([sys.executable, tool, "validate", archive], check=True)
    return archive


if __name__ == "__main__":
    build(ROOT / "build")
