"""Reads a shader file with its includes, and lifts out the declarations that Blender wants to be told."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

SHADERS = Path(__file__).parents[2] / "shaders"
LINES_PER_FILE = 1000

_INCLUDE = re.compile(r'#include "(?P<path>.+)"')
_LOCAL_SIZE = re.compile(r"layout\(local_size_x = (?P<size>\d+)\) in;")
_DECLARATION = re.compile(
    r"(?:layout\((?P<format>\w+)\) )?(?P<storage>uniform|in|out|flat out) (?P<type>\w+) (?P<name>\w+);"
)


class Declaration(NamedTuple):
    storage: str
    type: str
    name: str
    format: str | None


@dataclass
class Source:
    """A driver's line number, divided by `LINES_PER_FILE`, gives the file's number and the line in it."""

    files: list[str]
    lines: list[str] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    local_size: int = 0
    _included: set[str] = field(default_factory=set)

    def include(self, path: str) -> None:
        if path in self._included:
            return
        self._included.add(path)
        if path not in self.files:
            self.files.append(path)
        base = (self.files.index(path) + 1) * LINES_PER_FILE
        self.lines.append(f"#line {base + 1}")
        for number, line in enumerate((SHADERS / path).read_text(encoding="utf-8").splitlines(), start=1):
            if match := _INCLUDE.match(line):
                self.include(match["path"])
                line = f"#line {base + number + 1}"
            elif match := _LOCAL_SIZE.match(line):
                self.local_size, line = int(match["size"]), ""
            elif match := _DECLARATION.match(line):
                self.declarations.append(Declaration(**match.groupdict()))
                line = ""
            self.lines.append(line.partition("//")[0].rstrip())

    def declared(self, *storages: str) -> list[Declaration]:
        return [declaration for declaration in self.declarations if declaration.storage in storages]
