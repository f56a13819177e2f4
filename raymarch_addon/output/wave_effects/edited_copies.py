"""Notices which of an effect's copies the user has edited, so that removing the effect does not discard that work.

A copy holds a digest of its settings as the effect left them. Values that animation changes are not part of it.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha1

import bpy
from bpy.types import (
    ID,
    Collection,
    Material,
    Modifier,
    Node,
    NodesModifier,
    NodeTree,
    NodeTreeInterfaceSocket,
    Object,
    ParticleSettings,
    bpy_struct,
)

from ... import compat
from ...scene.access import present
from ...scene.animation import animated_paths
from .copies import forget_source, is_disposable, is_editable, keep_in_file, source_of
from .groups import effect_of
from .node_references import referred_to_by, restore_references_in, user_modifiers

_Copy = Collection | Material | Object | NodeTree | ParticleSettings

_DIGEST = "raymarch_effect_digest"
_EDITED = "edited"  # in place of the digest; further copies inherit it
# These change without an edit, or only arrange the interface.
_IGNORED_PREFIXES = (
    *(
        "rna_type",
        "name",
        "use_fake_user",
        "use_extra_user",
        "use_nodes",
        "tag",
        "select",
        "active",
        "is_active",
        "show_expanded",
    ),
    *("matrix", "dimensions", "frame_current", "paint_", "preview_", "open_"),
)
_NODE_LAYOUT = {own.identifier for own in Node.bl_rna.properties} - {"mute"}
_DEEPEST = 3  # the points of a curve lie this far within their node


def is_edited(block: _Copy) -> bool:
    """Says whether this is a copy that the user has changed, or one that holds such a copy."""
    return is_disposable(block) and any(map(_has_changed, {block, *_copies_under([block])}))


def _has_changed(copy: _Copy) -> bool:
    return bool(copy.get(_DIGEST)) and copy[_DIGEST] != _digest(copy)


def _held_by(block: _Copy) -> list[_Copy]:
    return [held for held in referred_to_by(block) if isinstance(held, _Copy) and held != block]


def _copies_under(items: Iterable[_Copy]) -> set[_Copy]:
    """Returns the copies that these hold, at any depth."""
    found: set[_Copy] = set()
    waiting: list[_Copy] = [*items]
    while waiting:
        new = set(filter(is_disposable, _held_by(waiting.pop()))) - found
        found |= new
        waiting += new
    return found


def sharing_edits_with_others(items: list[Object]) -> set[Object]:
    """Returns those that instance an edited copy which other objects instance too. It cannot lose its effect yet."""
    others = (item for item in bpy.data.objects if item not in items and not is_disposable(item) and not item.library)
    in_scenes = (item for scene in bpy.data.scenes for item in scene.objects if item not in items)
    own = _copies_under(items)
    shared = own & _copies_under({*others, *in_scenes} - own)
    edited = {copy for copy in shared if isinstance(copy, Collection | Object) and is_edited(copy)}
    return {item for item in items if edited and edited & _copies_under([item])}


def keep_edited_copies(items: list[Object]) -> list[_Copy]:
    """Makes the edited copies that these objects instance the user's own, and returns them.

    Whatever else they hold goes back to its source. The caller takes the effect off the objects among them.
    """
    edited = [copy for copy in _copies_under(items) if not isinstance(copy, Material) and is_edited(copy)]
    for copy in edited:
        if isinstance(copy, Object):
            keep_in_file(copy, source_of(copy))  # which it goes on following
        hand_over(copy)
    for copy in edited:
        if isinstance(copy, NodeTree):
            restore_references_in(copy)
        elif isinstance(copy, Collection):
            _restore_members(copy)
    return sorted(edited, key=lambda copy: copy.name)


def _restore_members(collection: Collection) -> None:
    """All are linked again, since particles choose among them by their order."""
    items, children = collection.objects[:], collection.children[:]
    for item in items:
        collection.objects.unlink(item)
    for item in dict.fromkeys(map(source_of, items)):
        collection.objects.link(item)
    for child in children:
        collection.children.unlink(child)
    for child in dict.fromkeys(map(source_of, children)):
        collection.children.link(child)


def hand_over(copy: _Copy) -> None:
    """Makes a copy the user's own."""
    forget_source(copy)
    copy.pop(_DIGEST, None)


@contextmanager
def effect_at_work() -> Iterator[None]:
    """Marks what happens to the copies inside the `with` block as the effect's doing, and not the user's."""
    for copy in filter(_has_changed, _copies()):
        copy[_DIGEST] = _EDITED
    yield
    for copy in _copies():
        if copy.get(_DIGEST) != _EDITED:
            copy[_DIGEST] = _digest(copy)


def _copies() -> list[_Copy]:
    data = bpy.data
    blocks: list[_Copy] = [*data.collections, *data.materials, *data.objects, *data.node_groups, *data.particles]
    return [block for block in blocks if is_disposable(block) and not block.library]


def _digest(block: _Copy) -> str:
    if isinstance(block, Collection):
        members = sorted(map(is_disposable, (*block.objects, *block.children)))
        values = [members, *_settings(block, set(), depth=0)]
    else:
        values = [*(() if _shares_keys(block) else _keys(block)), *_settings(block, animated_paths(block), depth=0)]
    if isinstance(block, Object):
        values += _object_parts(block)
    elif isinstance(block, NodeTree):
        values += _tree_parts(block)
    elif isinstance(block, Material) and (tree := compat.node_tree_of(block)):
        values += _tree_parts(tree)
    return sha1(repr(values).encode(), usedforsecurity=False).hexdigest()


def _shares_keys(block: _Copy) -> bool:
    """The user edits these keys on the source, where they stay."""
    if not isinstance(block, Object) or not is_editable(source := source_of(block)):
        return False
    own, sources = (item.animation_data and item.animation_data.action for item in (block, source))
    return own is not None and own == sources


def _object_parts(item: Object) -> Iterator[object]:
    animated = animated_paths(item)
    children = item.children if item.users_scene else ()  # finding them is slow
    yield [_plain(slot.material) for slot in item.material_slots], sorted(child.name for child in children)
    for part in (*item.constraints, *(own for own in item.modifiers if not _is_effect(own))):
        yield from _settings(part, animated, depth=0)
    for modifier in user_modifiers(item):
        for socket in present(present(modifier.node_group).interface).items_tree:
            if isinstance(socket, NodeTreeInterfaceSocket) and socket.in_out == "INPUT":
                is_animated = any(socket.identifier in path for path in animated)
                if hasattr(socket, "default_value") and not is_animated:
                    yield _plain(compat.modifier_input(modifier, socket.identifier))


def _tree_parts(tree: NodeTree) -> Iterator[object]:
    animated = animated_paths(tree)
    nodes = sorted((node for node in tree.nodes if not _is_effect(node)), key=lambda node: node.name)
    yield from _keys(tree, ignored=tuple(node.path_from_id() for node in tree.nodes if _is_effect(node)))
    for node in nodes:
        yield node.name, list(_settings(node, animated, _DEEPEST))
        for socket in (*node.inputs, *node.outputs):
            if hasattr(socket, "default_value") and not _is_animated(socket, "default_value", animated):
                yield _plain(socket.default_value)
    ends = ((link.from_socket, link.to_socket, link.is_muted) for link in tree.links)
    yield sorted((present(start).path_from_id(), present(end).path_from_id(), mute) for start, end, mute in ends)


def _is_effect(part: Node | Modifier) -> bool:
    """The effect's own settings go with it, so editing those loses nothing."""
    return bool(effect_of(part.node_group if isinstance(part, NodesModifier) else getattr(part, "node_tree", None)))


def _keys(owner: Material | Object | NodeTree | ParticleSettings, ignored: tuple[str, ...] = ()) -> Iterator[object]:
    yield sorted(path for path in animated_paths(owner) if not path.startswith(ignored))
    for curve in compat.fcurves_of(owner.animation_data):
        if not curve.data_path.startswith(ignored):
            yield [key.co[:] for key in curve.keyframe_points]


def _settings(holder: bpy_struct, animated: set[str], depth: int) -> Iterator[object]:
    """Yields the values that the user can set, and those of the structs that it holds, down to this depth."""
    for definition in holder.bl_rna.properties:
        name = definition.identifier
        if name.startswith(_IGNORED_PREFIXES) or (isinstance(holder, Node) and name in _NODE_LAYOUT):
            continue
        if not definition.is_readonly and definition.type != "COLLECTION":
            if not _is_animated(holder, name, animated):
                yield _plain(getattr(holder, name))
        elif depth and definition.type in {"POINTER", "COLLECTION"}:
            value = getattr(holder, name)
            for part in value if definition.type == "COLLECTION" else (value,):
                if part and not isinstance(part, ID | Node):
                    yield from _settings(part, animated, depth - 1)


def _is_animated(holder: bpy_struct, name: str, animated: set[str]) -> bool:
    try:
        return bool(animated) and holder.path_from_id(name) in animated
    except ValueError:  # it has no path, and so can have no keys
        return False


def _plain(value: object) -> object:
    """Returns a value whose text is the same in every session."""
    if isinstance(value, ID):
        return source_of(value).name
    if isinstance(value, bpy_struct):
        return getattr(value, "name", None)
    if isinstance(value, set):
        return sorted(value)
    return [*value] if hasattr(value, "__getitem__") and not isinstance(value, str) else value  # type: ignore[misc]
