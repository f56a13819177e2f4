"""Builds the wave's node groups, for shaders and for geometry alike.

The group that users see keeps its sockets for good. Behind it stands one group for each chain of slots.
"""

from hashlib import sha1

import bpy
from bpy.types import Image, NodeTree, NodeTreeInterfaceSocket

from ...core.sonar.tables.lists import ListLayout
from ...core.sonar.tables.records import Constant
from ...core.sonar.tables.shots import Shot, ShotTables
from ...core.sonar.timeline import CLOCK_PERIOD
from ...scene.access import has_mark, narrowed, present
from ...scene.materials.waves import CLOCK
from ...scene.sonar import wave_marks
from ..nodes.formulas import (
    GEOMETRY,
    SHADER,
    Values,
    call,
    finish_group,
    group_inputs,
    inner_groups,
    math,
    mix,
    new_group,
    nodes_out,
    remove_unused,
    scaled,
)
from ..ring_nodes.arrivals import FIRST, LATEST, NEVER
from ..ring_nodes.light import add_light, add_ripple
from ..ring_nodes.lookups import Table, constant, update_constants
from ..ring_nodes.points import surface_point, world_position
from ..ring_nodes.slots import ChainBuilder, Reduction, socket_types
from .receivers import links_attribute

_OUTPUTS = {
    "Color": ("Color", "The rings' color, times their glow. Mix it over a surface by Cover"),
    "Cover": ("Float", "How strongly the rings cover this point, from 0 to 1"),
    "Reached": ("Float", "1 wherever a crest has passed, whatever its strength, and 0 elsewhere"),
    "Age": ("Float", "Seconds since the latest crest passed. 0 where none has"),
    "First Age": ("Float", "Seconds since the first crest passed. 0 where none has"),
    "Direction": ("Vector", "The way in which the latest crest was moving, in world space"),
    "Ripple": ("Float", "A smooth swell behind each crest, from about -1 to 1, to displace by"),
}
_WHEN_AND_WHERE = {"Position": "Vector"} | dict.fromkeys(("Frame", "Subframe", "Time", "Now"), "Float")
_LIGHT = Reduction("Light", add_light, {"Light": (0, 0, 0), "Cover": 0})
_RIPPLE = Reduction("Ripple", add_ripple, {"Ripple": 0})
_STRUCTURE = "raymarch_wave_structure"  # on a wave group: a hash of all that decided its nodes
_RETIRED = "raymarch_wave_retired"  # on a group that no wave uses any more


def make_group(table: Image, name: str, kind: str) -> NodeTree:
    """Makes a wave group with no nodes yet."""
    name += " Geometry" if kind == GEOMETRY else ""
    wave = new_group(name, kind, {"Offset": "Vector"}, {label: own[0] for label, own in _OUTPUTS.items()})
    for item in present(wave.interface).items_tree:
        socket = narrowed(item, NodeTreeInterfaceSocket)
        is_output = socket.in_out == "OUTPUT"
        socket.description = _OUTPUTS[socket.name][1] if is_output else "Moves the point at which the wave is read"
    wave[wave_marks.TABLE] = table
    return wave


def update_group(wave: NodeTree, shot: Shot, tables: ShotTables, table: Table, panoramas: Table) -> bool:
    """Sets the nodes' values, or builds them again if their structure must change. Says whether any changed."""
    lists = {"Live": tables.live, "First": tables.first, "Latest": tables.latest, "Unsettled": tables.unsettled}
    images = [(own.image.name, own.height, own.tiles) for own in (table, panoramas)]
    links = links_attribute(wave[wave_marks.TABLE])
    described = repr([images, links, *(own.structure for own in lists.values())])
    structure = sha1(described.encode(), usedforsecurity=False).hexdigest()
    clock: dict[str, Constant] = {"First Frame": shot.frames[0], "Frames": len(shot.frames) - 2, "FPS": shot.fps}
    if wave.get(_STRUCTURE) == structure:
        values = {f"{prefix} {name}": value for prefix, own in lists.items() for name, value in own.constants.items()}
        changes = [update_constants(tree, clock | values) for tree in (wave, *inner_groups(wave))]
        return any(changes)
    _clear(wave)
    _fill(wave, ChainBuilder(wave.bl_idname, table, panoramas), lists, clock, links)
    wave[_STRUCTURE] = structure
    return True


def remove_group(wave: NodeTree) -> None:
    """Removes a wave group with those behind it."""
    _clear(wave)
    bpy.data.node_groups.remove(wave)
    remove_retired()


def remove_retired() -> None:
    if retired := [
        tree for tree in bpy.data.node_groups if has_mark(tree, _RETIRED) and not tree.library and not tree.users
    ]:
        bpy.data.batch_remove(retired)


def _clear(wave: NodeTree) -> None:
    """A render's depsgraph points at the inner groups until it is rebuilt, so they are removed later."""
    inner = [tree for tree in inner_groups(wave) if tree.name.startswith(".Sonar") and not tree.library]
    wave.animation_data_clear()
    wave.nodes.clear()
    wave.pop(wave_marks.CHAIN, None)  # Release 0.2.0 chained the slots in this group itself.
    for tree in inner:
        tree.nodes.clear()
        tree[_RETIRED] = True


def _fill(
    wave: NodeTree, builder: ChainBuilder, lists: dict[str, ListLayout], clock: dict[str, Constant], links: str
) -> None:
    given = {"Position": world_position(wave) + group_inputs(wave)["Offset"], **_moment(wave, clock)}

    def run(reduction: Reduction, prefix: str) -> Values:
        return call(wave, _chain_group(builder, reduction, lists[prefix], prefix, links), given)

    light = run(_LIGHT, "Live")
    arrival = math("MINIMUM", run(FIRST, "First")["Arrival"], run(FIRST, "Unsettled")["Arrival"])
    settled, unsettled = run(LATEST, "Latest"), run(LATEST, "Unsettled")
    age = math("MINIMUM", settled["Age"], unsettled["Age"])
    outputs = {
        "Color": scaled(light["Light"], 1 / light["Cover"]),
        "Cover": light["Cover"],
        "Reached": 1 - (arrival > given["Now"]),
        "Age": age * (age < NEVER / 2),
        "First Age": math("MAXIMUM", given["Now"] - arrival, 0),
        "Direction": mix(settled["Direction"], unsettled["Direction"], unsettled["Age"] < settled["Age"]),
        "Ripple": run(_RIPPLE, "Live")["Ripple"],
    }
    finish_group(wave, outputs)


def _moment(tree: NodeTree, clock: dict[str, Constant]) -> Values:
    """Reads the scene's frame with its sub-frame, which needs no driver. Outside the tables, time stands still."""
    if tree.bl_idname == SHADER:
        scene_frame = nodes_out(tree, "ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=CLOCK)[2]
    else:
        scene_frame = nodes_out(tree, "GeometryNodeInputSceneTime")[1]
    first, count, fps = (constant(tree, name, value) for name, value in clock.items())
    elapsed = math("MINIMUM", math("MAXIMUM", scene_frame - first, 0), count)
    frame = math("FLOOR", elapsed)
    time = math("MODULO", elapsed, CLOCK_PERIOD)
    return {"Frame": frame, "Subframe": elapsed - frame, "Time": time, "Now": elapsed / fps}


def _chain_group(builder: ChainBuilder, reduction: Reduction, lists: ListLayout, prefix: str, links: str) -> NodeTree:
    tree = builder.new_group(f"{reduction.name} of {prefix}", _WHEN_AND_WHERE, socket_types(reduction))
    given = group_inputs(tree)
    point = {name: given[name] for name in _WHEN_AND_WHERE}
    if reduction is _LIGHT:
        point |= surface_point(given["Position"], links)
    remove_unused(finish_group(tree, builder.chain(reduction, lists, prefix, point).results))
    tree[wave_marks.CHAIN] = True
    return tree
