"""Makes Cycles read a table, and the frame number, again.

In a viewport, and under Persistent Data, Cycles keeps an image's pixels until its node asks for them in another way.
No lookup leaves the table, so the nodes' Extension can change without any other effect.
"""

from typing import Literal

from bpy.types import Image, NodeTree, ShaderNodeTexImage

from ...lifetime import release_with_file
from ...scene.sonar import wave_marks
from ..nodes.formulas import SHADER, inner_groups
from ..ring_nodes.ticker import has_ticker, set_ticker

Extension = Literal["REPEAT", "EXTEND", "CLIP", "MIRROR"]
_EXTENSIONS: tuple[Extension, ...] = ("REPEAT", "EXTEND", "CLIP", "MIRROR")
_EXTENSION = "raymarch_extension"  # on a table: the index of the one that its nodes use

_last_rendered: dict[int, int] = {}  # by table
release_with_file(_last_rendered.clear)


def _shader_groups(table: Image) -> list[NodeTree]:
    return [wave for wave in wave_marks.groups_of(table) if wave.bl_idname == SHADER]


def follow_frames(table: Image, *, in_cycles: bool) -> bool:
    """Gives the groups a ticker in Cycles. EEVEE is faster without one. Says whether anything changed."""
    outdated = [wave for wave in _shader_groups(table) if has_ticker(wave) != in_cycles]
    for wave in outdated:
        set_ticker(wave, is_on=in_cycles)
    return bool(outdated)


def note_render(table: Image) -> None:
    _last_rendered[table.session_uid] = table.get(_EXTENSION, 0)


def reload_in_cycles(table: Image) -> None:
    index = (table.get(_EXTENSION, 0) + 1) % len(_EXTENSIONS)
    if index == _last_rendered.get(table.session_uid):
        index = (index + 1) % len(_EXTENSIONS)
    table[_EXTENSION] = index
    for tree in (tree for wave in _shader_groups(table) for tree in inner_groups(wave)):
        for node in tree.nodes:
            if isinstance(node, ShaderNodeTexImage):
                node.extension = _EXTENSIONS[index]
