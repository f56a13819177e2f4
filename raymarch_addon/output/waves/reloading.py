"""Makes Cycles read a table, and the frame number, again.

In a viewport, and under Persistent Data, Cycles keeps an image's pixels until its node asks for them in another way.
No lookup leaves the table, so the nodes' Extension can change without any other effect.
"""

from typing import Any

from ...lifetime import release_with_file
from ...scene.sonar import wave_marks
from ..nodes.formulas import SHADER

_EXTENSIONS = ("REPEAT", "EXTEND", "CLIP", "MIRROR")
_TICKER = "Frame for Cycles"

_last_rendered: dict[int, str] = {}  # by table
release_with_file(_last_rendered.clear)


def _lookups(table: Any) -> list[Any]:
    waves = [wave for wave in wave_marks.groups_of(table) if wave.bl_idname == SHADER]
    trees = [*(wave[wave_marks.RING] for wave in waves), *waves]
    return [node for tree in trees for node in tree.nodes if node.type == "TEX_IMAGE"]


def follow_frames(table: Any, *, in_cycles: bool) -> bool:
    """Under Persistent Data, Cycles reads the frame only for a material that is animated. EEVEE is faster if it is not.

    Blender runs a driver this simple without Python, so it needs neither Auto Run nor the add-on. Says if it changed.
    """
    waves = [wave for wave in wave_marks.groups_of(table) if wave.bl_idname == SHADER]
    outdated = [wave for wave in waves if (_TICKER in wave.nodes) != in_cycles]
    for wave in outdated:
        wave.animation_data_clear()
        if in_cycles:
            ticker = wave.nodes.new("ShaderNodeValue")
            ticker.name = ticker.label = _TICKER
            ticker.location.y = 200
            ticker.outputs[0].driver_add("default_value").driver.expression = "frame"
        else:
            wave.nodes.remove(wave.nodes[_TICKER])
    return bool(outdated)


def note_render(table: Any) -> None:
    if lookups := _lookups(table):
        _last_rendered[table.session_uid] = lookups[0].extension


def reload_in_cycles(table: Any) -> None:
    if lookups := _lookups(table):
        present = _EXTENSIONS.index(lookups[0].extension)
        following = _EXTENSIONS[present + 1 :] + _EXTENSIONS[:present]
        extension = next(other for other in following if other != _last_rendered.get(table.session_uid))
        for node in lookups:
            node.extension = extension
