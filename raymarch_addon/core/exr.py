"""Writes scan-line OpenEXR files, and adds channels to one without decoding it.

The layout follows "OpenEXR File Layout" in OpenEXR's documentation.
Blender cannot add a pass to another engine's result.
"""

import struct
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .arrays import Array

Header = dict[bytes, tuple[bytes, bytes]]  # each attribute's type and value

_MAGIC = b"v/1\x01"
_VERSION, _LONG_NAMES, _MULTIPART = 2, 0x400, 0x1000
_ZIP, _ZIP_LINES = 3, 16
_HALF, _FLOAT = 1, 2
_REPLACE_PAUSES = (0.05, 0.1, 0.25, 0.5, 1, 2, 4)  # seconds
_SHARED = (b"dataWindow", b"displayWindow", b"pixelAspectRatio", b"timeCode", b"chromaticities")


class _Part(NamedTuple):
    header: Header
    chunks: list[bytes]


def write(path: Path, channels: Mapping[str, Array]) -> None:
    """Each channel is rows of half or single floats, from the bottom."""
    _write_parts(path, [_encode(channels, {})])


def append(path: Path, parts: Mapping[str, Mapping[str, Array]], view: str = "") -> None:
    """Adds named parts, whose channels must be as large as the file's."""
    existing = _read_parts(path)
    shared = {name: value for name, value in existing[0].header.items() if name in _SHARED}
    shared |= {b"view": (b"string", view.encode())} if view else {}
    added = [_encode(channels, shared | {b"name": (b"string", name.encode())}) for name, channels in parts.items()]
    _write_parts(path, existing + added)


def _encode(channels: Mapping[str, Array], given: Header) -> _Part:
    names = sorted(channels, key=str.encode)
    height, width = channels[names[0]].shape
    window = b"box2i", struct.pack("<4i", 0, 0, width - 1, height - 1)
    kinds = (_HALF if channels[name].itemsize == 2 else _FLOAT for name in names)
    listing = (name.encode() + struct.pack("<xi4x2i", kind, 1, 1) for name, kind in zip(names, kinds, strict=True))
    header = {
        b"channels": (b"chlist", b"".join(listing) + b"\0"),
        b"compression": (b"compression", bytes([_ZIP])),
        b"dataWindow": window,
        b"displayWindow": window,
        b"lineOrder": (b"lineOrder", b"\0"),
        b"pixelAspectRatio": (b"float", struct.pack("<f", 1)),
        b"screenWindowCenter": (b"v2f", bytes(8)),
        b"screenWindowWidth": (b"float", struct.pack("<f", 1)),
    } | given
    top = struct.unpack("<4i", header[b"dataWindow"][1])[1]
    lines = np.hstack([np.ascontiguousarray(channels[name][::-1]).view("u1") for name in names])
    blocks = {top + y: _zip(lines[y : y + _ZIP_LINES].ravel()) for y in range(0, height, _ZIP_LINES)}
    return _Part(header, [struct.pack("<2i", y, len(block)) + block for y, block in blocks.items()])


def _zip(raw: Array) -> bytes:
    split = np.concatenate([raw[::2], raw[1::2]])
    split[1:] = np.diff(split) + np.uint8(128)
    return min(raw.tobytes(), zlib.compress(split.tobytes(), 4), key=len)


def _write_parts(path: Path, parts: list[_Part]) -> None:
    is_multipart = len(parts) > 1
    head = _MAGIC + struct.pack("<i", _VERSION | _LONG_NAMES | _MULTIPART * is_multipart)
    chunks = []
    for number, part in enumerate(parts):
        needed = {
            b"name": (b"string", b""),  # Blender would put any other before the names of its layers
            b"type": (b"string", b"scanlineimage"),
            b"chunkCount": (b"int", struct.pack("<i", len(part.chunks))),
        }
        for name, (kind, value) in (needed | part.header if is_multipart else part.header).items():
            head += b"\0".join([name, kind, struct.pack("<i", len(value)) + value])
        head += b"\0"
        chunks += [struct.pack("<i", number) + chunk for chunk in part.chunks] if is_multipart else part.chunks
    head += b"\0" * is_multipart
    offsets = len(head) + 8 * len(chunks) + np.cumsum([0, *map(len, chunks[:-1])], dtype="i8")
    unfinished = path.with_name(f"{path.name}@")  # a full disk must not spoil the frame
    with unfinished.open("wb") as file:
        file.writelines([head, offsets.astype("<u8").tobytes(), *chunks])
    _replace(unfinished, path)


def _replace(source: Path, target: Path) -> None:
    """On Windows, a virus scanner or a file browser may hold a new file open for a moment."""
    for pause in _REPLACE_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def _read_parts(path: Path) -> list[_Part]:
    file = BytesIO(path.read_bytes())
    is_multipart = bool(struct.unpack("<4xi", file.read(8))[0] & _MULTIPART)
    headers = list(iter(lambda: _read_header(file), {})) if is_multipart else [_read_header(file)]
    offsets: list[int] = []
    first_chunk = np.inf
    while file.tell() < first_chunk:
        offsets += struct.unpack("<Q", file.read(8))
        first_chunk = min(first_chunk, offsets[-1])
    parts = [_Part(header, []) for header in headers]
    for offset in offsets:
        file.seek(offset)
        number = _read_int(file) if is_multipart else 0
        start = file.read(8)
        parts[number].chunks.append(start + file.read(struct.unpack("<4xi", start)[0]))
    return parts


def _read_header(file: BytesIO) -> Header:
    header = {}
    while name := _read_text(file):
        header[name] = _read_text(file), file.read(_read_int(file))
    return header


def _read_text(file: BytesIO) -> bytes:
    return b"".join(iter(lambda: file.read(1).strip(b"\0"), b""))


def _read_int(file: BytesIO) -> int:
    return int.from_bytes(file.read(4), "little")
