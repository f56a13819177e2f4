"""Describes the open file's data, so that a test can tell that something has left it as it was."""

import bpy

KINDS = ("objects", "meshes", "materials", "node_groups", "images", "shape_keys", "collections", "scenes", "cameras")


def snapshot():
    """Plain values only. It needs no add-on, so that a Blender without one can take it too."""
    data = bpy.data
    blocks = {kind: [block for block in getattr(data, kind) if not _is_viewer(block)] for kind in KINDS}
    shaded = (*data.materials, *data.worlds)
    trees = [(owner.name_full, owner.node_tree) for owner in shaded if _uses_nodes(owner)]
    trees += [(tree.name_full, tree) for tree in data.node_groups if tree.type == "SHADER"]
    return {
        **{kind: sorted((block.name_full, _marks(block)) for block in own) for kind, own in blocks.items()},
        "worlds": [_marks(world) for world in data.worlds],
        "nodes": {
            name: sorted((node.name, *node.location, _marks(node)) for node in tree.nodes) for name, tree in trees
        },
        "links": {name: sorted(map(_ends, tree.links)) for name, tree in trees},
        "slots": {item.name_full: [slot.name for slot in item.material_slots] for item in data.objects},
        "members": {own.name_full: sorted(own.objects.keys()) for own in (*data.collections, *data.scenes)},
        "settings": [(scene.render.engine, scene.frame_float, scene.render.use_compositing) for scene in data.scenes],
        "unsaved images": [image.name for image in data.images if image.is_dirty and not bpy.app.background],
    }


def _is_viewer(block):
    return getattr(block, "source", "") == "VIEWER"


def _uses_nodes(owner):
    return owner.node_tree and (bpy.app.version >= (5, 0) or owner.use_nodes)


def _marks(owner):
    return sorted(name for name in owner.keys() if name.startswith("raymarch_"))  # noqa: SIM118


def _ends(link):
    return link.from_node.name, link.from_socket.identifier, link.to_node.name, link.to_socket.identifier
