"""Adds an effect to the selected objects and to all that they instance, and takes effects off again."""

from collections.abc import Mapping

import bpy
from bpy.types import Context, Material, Mesh, NodeTree, Object, Scene

from ...core.problems import RaymarchError
from ...scene.access import SocketValue, data_of, present, scene_of, view_layer_of
from . import modifiers
from .copies import delete_unused, following_copy, follows_source, keep_in_file, replace_in_scene, source_of
from .edited_copies import effect_at_work, hand_over, is_edited, keep_edited_copies, sharing_edits_with_others
from .groups import ripple_group, shader_group
from .materials import EffectMaterials, MaterialUsers, has_effect, make_plain, owns_data, remove_nodes, restore_slots
from .node_references import adds_geometry_or_materials, materials_of, replace_references, user_modifiers
from .survey import (
    FACELESS_KINDS,
    ShownPart,
    Unreached,
    listed,
    note_unchanged_parts,
    survey,
    unreachable_reason,
)
from .targets import (
    SURFACE_TYPES,
    InstancePlacement,
    Target,
    TargetFinder,
    can_change,
    can_copy,
    instances_children,
    restore_instances,
    scattering_particles,
)

_MOST_TRANSPARENT_BOUNCES = 1024  # Cycles' own limit. A ray pays only for the surfaces that it does cross.
_EARLIER_BOUNCES = "raymarch_bounces_before_effect"  # on a scene
_ONLY_MESHES = "only meshes ripple"
_NOT_COPIED = "metaballs, and instances on vertices or faces, must be local and selected themselves"


def check_selection(selected: list[Object], *, for_ripple: bool) -> None:
    """Raises an error if the effect could change none of these objects."""
    if not any(_is_reachable(item, for_ripple=for_ripple) for item in selected):
        unreached = Unreached()
        for item in selected:
            unreached.add(item, _reason_to_pass_over(item, for_ripple=for_ripple) or "there is no surface to change")
        raise RaymarchError("; ".join(unreached.messages()))


@effect_at_work()
def add_ripple(context: Context, selected: list[Object], wave: NodeTree, height: float) -> list[str]:
    """Makes these objects ripple. Returns messages that name what stays as it was."""
    finder, unreached = _find_targets(context, selected, for_ripple=True)
    depsgraph, group = context.evaluated_depsgraph_get(), ripple_group(wave)
    levels = [modifiers.ripple_levels(target, depsgraph) for target in finder.targets]
    for target, own_levels in zip(finder.targets, levels, strict=True):
        modifiers.add_ripple(target, group, own_levels, height)
        if scattering_particles(target.item):
            unreached.add(target.item, "its particles do not ripple")
    delete_unused()
    return unreached.messages()


@effect_at_work()
def add_material_effect(
    context: Context, selected: list[Object], effect: str, wave: NodeTree, settings: Mapping[str, SocketValue]
) -> list[str]:
    """Gives these objects' materials an effect. Returns messages that name what stays as it was."""
    finder, unreached = _find_targets(context, _with_instanced_children(selected), for_ripple=False)
    for target in finder.targets:
        modifiers.remove_material_swap(target.item)
    delete_unused()
    holders = {target.selected for target in finder.targets}
    shown = survey(context.evaluated_depsgraph_get(), holders)
    users = MaterialUsers(target.item for target in finder.targets)
    faceless = _faceless_materials(finder.targets, shown)
    materials = EffectMaterials(shader_group(effect, wave), settings, users, scene_of(context).render.engine, faceless)
    # Searches come first, or they would find the copies that other targets have been given.
    reachable = {target.item: materials_of(target.item) for target in finder.targets}
    for target in finder.targets:
        _change_materials(target, reachable[target.item], shown[target.selected], materials)
    delete_unused()
    for parts in survey(context.evaluated_depsgraph_get(), holders).values():
        note_unchanged_parts((part for part in parts if part.owner not in finder.passed_over), unreached)
    for scene in bpy.data.scenes:
        if not holders.isdisjoint(scene.objects):
            _raise_transparent_bounces(scene)
    return unreached.messages()


def remove_effects(context: Context, selected: list[Object]) -> list[str]:
    """Takes every effect off these objects. Returns messages that name what stays."""
    selected = _with_instanced_children(selected)
    waiting = sharing_edits_with_others(selected)
    selected = [item for item in selected if item not in waiting]
    edited_materials = [
        material for material in bpy.data.materials if not material.use_fake_user and is_edited(material)
    ]
    edited_objects = [item for item in selected if not item.library and follows_source(item) and is_edited(item)]
    for item in edited_objects:
        keep_in_file(item, source_of(item))
        hand_over(item)
    for material in edited_materials:
        material.use_fake_user = True
    sources = {item: source_of(item) for item in selected if not item.library and follows_source(item)}
    local = [item for item in selected if not item.library and item not in sources]
    _replace_selected(context, sources)
    instanced = keep_edited_copies(local)
    local += [copy for copy in instanced if isinstance(copy, Object)]
    for item in local:
        restore_instances(item)
        modifiers.remove_ripple(item)
        modifiers.remove_material_swap(item)
    delete_unused()
    users = MaterialUsers(local)
    plain: dict[Material, Material] = {}
    for item in local:
        restore_slots(item, users, plain)
        for material in materials_of(item) if user_modifiers(item) else ():
            if has_effect(material) and source_of(material) == material and users.is_private(material):
                remove_nodes(material)
    delete_unused()
    messages = [_keep_edited_material(material) for material in edited_materials]
    messages += [f"{block.name} has your edits, so it stays in use" for block in (*edited_objects, *instanced)]
    if not any(material.users and has_effect(material) for material in bpy.data.materials):
        for scene in bpy.data.scenes:
            _restore_transparent_bounces(scene)

    kept = Unreached()
    for item in waiting:
        kept.add(item, "other objects instance the copy that you have edited too; select those as well")
    for item, parts in survey(context.evaluated_depsgraph_get(), local).items():
        if worn := {own.name for part in parts for own in part.materials if own and has_effect(own)}:
            kept.add(item, f"other objects have the effect of {listed(worn)} too; select those as well")
    return [*filter(None, messages), *(f"The effect stays on {message}" for message in kept.messages())]


def _keep_edited_material(material: Material) -> str | None:
    """Keeps the fake user of a copy that nothing wears any more. Returns a message, unless it still has its effect."""
    if material.users == 1:
        make_plain(material)
        return f"The material {material.name} has your edits, so it stays in the file, unused"
    material.use_fake_user = False
    return None if has_effect(material) else f"The material {material.name} has your edits, so it stays in use"


def _is_reachable(item: Object, *, for_ripple: bool) -> bool:
    return can_change(item, for_ripple=for_ripple) and (not item.library or can_copy(item))


def _reason_to_pass_over(item: Object, *, for_ripple: bool) -> str | None:
    """Returns None for an object that shows nothing, such as a camera."""
    if item.type in SURFACE_TYPES:
        return _NOT_COPIED if can_change(item, for_ripple=for_ripple) else _ONLY_MESHES
    return unreachable_reason(item)


def _with_instanced_children(selected: list[Object]) -> list[Object]:
    """Adds the children that show only as instances on a selected object's vertices or faces."""
    children = (child for item in selected if instances_children(item) for child in item.children)
    return list(dict.fromkeys([*selected, *children]))


def _find_targets(context: Context, selected: list[Object], *, for_ripple: bool) -> tuple[TargetFinder, Unreached]:
    """Makes the selected objects editable, and gives them their own copies of what they instance."""
    finder, unreached = TargetFinder(for_ripple=for_ripple), Unreached()
    reachable = [item for item in selected if _is_reachable(item, for_ripple=for_ripple)]
    finder.passed_over += [item for item in selected if item not in reachable]
    copies = {item: following_copy(item) for item in reachable if item.library}
    _replace_selected(context, copies)
    for item in (copies.get(own, own) for own in reachable):
        if item.override_library:
            item.override_library.is_system_override = False
        finder.visit(item, item, InstancePlacement())
    for item in finder.passed_over:
        if reason := _reason_to_pass_over(item, for_ripple=for_ripple):
            unreached.add(item, reason)
    return finder, unreached


def _replace_selected(context: Context, replacements: Mapping[Object, Object]) -> None:
    if not replacements:
        return
    objects = view_layer_of(context).objects
    active = objects.active
    replace_in_scene(scene_of(context), replacements)
    for item in set(replacements.values()).intersection(objects):
        item.select_set(True)
    if active and active in replacements:
        objects.active = replacements[active]


def _faceless_materials(targets: list[Target], shown: Mapping[Object, set[ShownPart]]) -> set[Material | None]:
    """Returns the materials that hair or points wear."""
    parts = (part for own in shown.values() for part in own if part.kind in FACELESS_KINDS)
    found = {material for part in parts for material in part.materials}
    for item in (target.item for target in targets):
        has_strands = any(present(own.settings).render_type == "PATH" for own in item.particle_systems)
        if has_strands or item.type in FACELESS_KINDS:
            found.update([slot.material for slot in item.material_slots] or [None])
    return found


def _change_materials(
    target: Target, reachable: list[Material], shown: set[ShownPart], materials: EffectMaterials
) -> None:
    """Uses the object's slots where they reach all that it shows, and otherwise a modifier."""
    item = target.item
    if target.instances_copies:
        replace_references(item, materials.replace)
    swaps_output = not target.instances_copies and _outgrows_slots(item, shown)
    swaps_input = not swaps_output and _must_change_shared_mesh(target)
    if swaps_output:
        replacements = {own: materials.with_effect(own) for own in (None, *reachable)}
        modifiers.add_material_swap(item, replacements, _for_faceless(shown, materials), before_nodes=False)
    elif swaps_input:
        worn = data_of(item, Mesh).materials[:]
        replacements = {own: materials.with_effect(own) for own in worn or [None]}
        modifiers.add_material_swap(item, replacements, None if worn else replacements[None], before_nodes=True)
    if item.data:
        materials.fill_slots(item, only_own=swaps_output or swaps_input)


def _outgrows_slots(item: Object, shown: set[ShownPart]) -> bool:
    """Says whether the object's nodes output geometry that its slots do not cover."""
    has_bare_output = any(part.owner == item and None in part.materials for part in shown)
    return adds_geometry_or_materials(item) or bool(user_modifiers(item) and item.material_slots and has_bare_output)


def _must_change_shared_mesh(target: Target) -> bool:
    """Says whether slots that are linked to the object cannot serve. Nodes ignore those, and a mesh may have none."""
    item = target.item
    if item.type != "MESH" or owns_data(item):
        return False
    if item.override_library and user_modifiers(item):  # no modifier can go before those of a library
        return False
    return target.instances_copies or target.placement.is_read_by_nodes or not item.material_slots


def _for_faceless(shown: set[ShownPart], materials: EffectMaterials) -> Material | None:
    """Returns the one material that a modifier can give to all hair and points, if that is needed and will do."""
    worn = {own for part in shown if part.kind in FACELESS_KINDS for own in part.materials}
    has_mesh_without_slots = any(part.kind == "MESH" and not part.has_slots for part in shown)
    if len(worn) == 1 or (not worn and has_mesh_without_slots):
        return materials.with_effect(next(iter(worn), None))
    return None


def transparent_bounces(scene: Scene) -> int | None:
    """Returns Cycles' limit, or None if Cycles is off."""
    cycles = getattr(scene, "cycles", None)
    return cycles.transparent_max_bounces if cycles else None


def _raise_transparent_bounces(scene: Scene) -> None:
    """Cycles ends a ray, in black, after a few transparent surfaces. Every hidden prop has at least two."""
    cycles = getattr(scene, "cycles", None)  # it is an add-on, which may be off
    if cycles and not scene.library and cycles.transparent_max_bounces < _MOST_TRANSPARENT_BOUNCES:
        scene[_EARLIER_BOUNCES] = cycles.transparent_max_bounces
        cycles.transparent_max_bounces = _MOST_TRANSPARENT_BOUNCES


def _restore_transparent_bounces(scene: Scene) -> None:
    """Puts the scene's own number back, unless the user has chosen another since."""
    cycles = getattr(scene, "cycles", None)
    if cycles and not scene.library and scene.get(_EARLIER_BOUNCES) is not None:
        if cycles.transparent_max_bounces == _MOST_TRANSPARENT_BOUNCES:
            cycles.transparent_max_bounces = scene[_EARLIER_BOUNCES]
        del scene[_EARLIER_BOUNCES]
