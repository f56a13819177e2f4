"""Writes meshes as the files of a Geometry Nodes bake, which Blender plays by itself.

Blender's own operator can bake only the viewport's scene, with no progress. Of the formats that it reads, only this
one keeps every attribute, and each face's material, while the topology changes.
"""

import json
from pathlib import Path

from bpy.types import Attribute, ByteColorAttribute, Mesh

from ...scene.attributes import LAYOUTS
from ...scene.attributes import attribute as values_of
from ...scene.values import column

Description = dict[str, object]  # of one mesh: its sizes, and where its arrays lie

_FORMAT = 3
_HOLD = 0.499  # frames


def write_mesh(mesh: Mesh, folder: Path, frame: int) -> Description:
    path = folder / "blobs" / f"{frame:05}.blob"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as blob:

        def stored(data: bytes) -> dict[str, object]:
            return {"name": path.name, "start": blob.tell(), "size": blob.write(data)}

        offsets = column(mesh.polygons, "loop_start", "i4").tobytes() + len(mesh.loops).to_bytes(4, "little")
        attributes = []
        for attribute in mesh.attributes:
            if attribute.data_type in LAYOUTS:
                data = stored(_bytes_of(mesh, attribute))
                attributes.append(
                    {"name": attribute.name, "domain": attribute.domain, "type": attribute.data_type, "data": data}
                )
        return {
            "num_vertices": len(mesh.vertices),
            "num_edges": len(mesh.edges),
            "num_polygons": len(mesh.polygons),
            "num_corners": len(mesh.loops),
            "poly_offsets": stored(offsets),
            "materials": [],
            "attributes": attributes,
        }


def _bytes_of(mesh: Mesh, attribute: Attribute) -> bytes:
    if isinstance(attribute, ByteColorAttribute):
        return (255 * column(attribute.data, "color_srgb", "f4", 4)).round().astype("u1").tobytes()
    return values_of(mesh, attribute.name).tobytes()


def write_index(folder: Path, item: str, meshes: dict[int, Description | None], time_scale: float) -> None:
    """Blender mixes neighbouring entries, so each frame's mesh is also listed for the half frame on either side."""
    index = folder / "meta"
    index.mkdir(parents=True)
    for frame, mesh in meshes.items():
        entry = {"type": "GEOMETRY", "name": "Geometry", "data": {"mesh": mesh} if mesh else {}}
        text = json.dumps({"version": _FORMAT, "items": {item: entry}})
        for time in (frame - _HOLD, frame, frame + _HOLD):
            (index / f"{f'{time * time_scale:011.5f}'.replace('.', '_')}.json").write_text(text, encoding="utf-8")
