"""Sets up whatever a task needs, and runs it. Needs nothing but Python 3.

python3 tools/dev.py demo                 open a demo scene in Blender, or render it to build/demo
python3 tools/dev.py test [pytest args]   run the tests
python3 tools/dev.py build                pack the extension into build/
python3 tools/dev.py bench [names]        run the benchmark
python3 tools/dev.py lint                 run ruff and mypy
python3 tools/dev.py metal                type-check the shaders under Metal's rules
python3 tools/dev.py amd [passes]         compile the shaders for an AMD card, and print their cost
python3 tools/dev.py docs                 regenerate the settings reference
"""

from __future__ import annotations

import argparse
import ctypes.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "raymarch-sonar"
# Each wheel needs one Python. Blender 4 ships numpy 1.
WHEELS = {"4.2": ("3.11", "numpy<2"), "4.5": ("3.11", "numpy<2"), "5.2": ("3.13", "numpy"), "5.3": ("3.13", "numpy")}
LINTERS = ("ruff==0.17.8", "mypy==2.5.0", "fake-bpy-module==20261026", "numpy==2.4.6")
DEBIAN_PACKAGES = (
    "libegl1 libegl-mesa0 libgl1-mesa-dri libgl1 libxi6 libxkbcommon0 libxrender1 libxfixes3 libxxf86vm1 libsm6"
)
# For each: a program that it needs, and all its Debian packages.
SHADER_CHECKS = {
    "metal": ("clang", "clang"),
    "amd": ("glslangValidator", "glslang-tools libvulkan1 mesa-vulkan-drivers"),
}
LIBRARIES = ("EGL", "EGL_mesa", "GL", "Xi", "xkbcommon", "Xrender", "Xfixes", "Xxf86vm", "SM")


def run(*command: object) -> None:
    if code := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(code)


def apt_install(packages: str) -> None:
    if not shutil.which("apt-get"):
        sys.exit(f"Install your distribution's equivalents of these Debian packages, and run this again: {packages}")
    sudo = ["sudo"] * (os.geteuid() != 0)
    run(*sudo, "apt-get", "update", "-qq")
    run(*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq", *packages.split())


def environment(name: str, version: str | None, *requirements: str) -> Path:
    """The Python of a cached virtual environment. Where that version is not installed, uv fetches it."""
    folder = CACHE / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = folder / "requirements.txt"
    if stamp.exists() and stamp.read_text() == "\n".join(requirements):
        return python
    print(f"Setting up {folder}", flush=True)
    is_ours = version in (None, "{}.{}".format(*sys.version_info))
    base = sys.executable if is_ours else shutil.which(f"python{version}")
    if base and not subprocess.call([base, "-c", ""], stderr=subprocess.DEVNULL):
        if subprocess.call([base, "-c", "import ensurepip"], stderr=subprocess.DEVNULL):
            apt_install("python3-venv")  # Debian ships Python without it
        run(base, "-m", "venv", folder)
    else:
        run(environment("uv", None, "uv"), "-m", "uv", "venv", "--clear", "--seed", "--python", version, folder)
    run(python, "-m", "pip", "install", "--quiet", *requirements)
    stamp.write_text("\n".join(requirements))
    return python


def wheel(blender: str | None) -> Path:
    """A Python that can import bpy and draw."""
    blender = blender or ("4.5" if sys.version_info[:2] == (3, 11) else "5.2")
    if sys.platform == "linux" and not all(map(ctypes.util.find_library, LIBRARIES)):
        apt_install(DEBIAN_PACKAGES)
    version, numpy = WHEELS[blender]
    return environment(f"bpy-{blender}", version, f"bpy=={blender}.*", numpy, "pytest")


def installed_blender() -> list[str] | None:
    """The user's own Blender, if it is recent enough and can open a window."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return None
    usual = [
        Path("/Applications/Blender.app/Contents/MacOS/Blender"),
        *sorted(Path("C:/Program Files/Blender Foundation").glob("*/blender.exe"), reverse=True),
    ]
    found = shutil.which("blender") or next((str(path) for path in usual if path.exists()), None)
    check = "import bpy; assert bpy.app.version >= (4, 2)"
    if found and not subprocess.call(
        [found, "-b", "--factory-startup", "--python-exit-code", "1", "--python-expr", check], stdout=subprocess.DEVNULL
    ):
        return [found]
    return None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("task", choices=["demo", "test", "build", "bench", "lint", "metal", "amd", "docs"])
    parser.add_argument("--wheel", choices=WHEELS, help="use this version of the bpy wheel")
    parser.add_argument("--blender", type=shlex.split, help="use this command to start Blender")
    parser.add_argument("--window", action="store_true", help="run the window tests, which need --blender")
    options, rest = parser.parse_known_args()

    def in_blender(script: str, *flags: str) -> None:
        if options.blender:
            run(
                *options.blender,
                "--factory-startup",
                *flags,
                "--python-exit-code",
                "1",
                "--python",
                ROOT / script,
                "--",
                *rest,
            )
        else:
            run(wheel(options.wheel), ROOT / script, "--", *rest)

    if options.task in ("demo", "bench") and not options.wheel:
        options.blender = options.blender or installed_blender()
    if options.task == "demo":
        in_blender("tools/demo.py")
    elif options.task == "bench":
        in_blender("benchmarks/run.py", "--window-geometry", "0", "0", "1920", "1080")
    elif options.task == "test" and options.window:
        if not options.blender:
            parser.error("--window needs --blender")
        in_blender("tests/window/run.py", "--enable-event-simulate")
    elif options.task == "test":
        in_blender("tests/run.py", "--background")
    elif options.task in ("build", "docs"):
        in_blender(f"tools/{'pack' if options.task == 'build' else 'reference'}.py", "--background")
    elif options.task in SHADER_CHECKS:
        program, packages = SHADER_CHECKS[options.task]
        if not shutil.which(program):
            apt_install(packages)
        run(environment("shaders", None, "numpy", "vulkan==1.3.275.1"), ROOT / f"tools/{options.task}.py", *rest)
    else:
        python = environment("lint", None, *LINTERS)
        for command in (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",)):
            run(python, "-m", *command)


if __name__ == "__main__":
    main()
