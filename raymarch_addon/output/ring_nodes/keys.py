"""Keeps the keyed values of the user's node trees right when a group in them changes in mid-render."""

from collections.abc import Collection

import bpy
from bpy.types import NodeTree

from ...scene.animation import playing_strips
from ..nodes.formulas import inner_groups


def all_trees() -> list[NodeTree]:
    """Returns the file's node groups, and the trees of its materials, worlds and lights."""
    owners = *bpy.data.materials, *bpy.data.worlds, *bpy.data.lights
    return [*filter(None, (owner.node_tree for owner in owners)), *bpy.data.node_groups]


def replay_keys(changed: Collection[NodeTree]) -> None:
    """Blender copies each tree that uses a changed group anew, with the playhead's values. This replays its keys."""
    for tree in all_trees():
        if (animation := tree.animation_data) and any(group in changed for group in inner_groups(tree)):
            for action in (animation.action, *(strip.action for strip in playing_strips(animation))):
                if action:
                    action.update_tag(refresh={"TIME"})
