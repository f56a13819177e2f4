"""Leaves a whole shot's native sonar in the materials, for render nodes that cannot run the add-on."""

from dataclasses import replace
from secrets import token_hex

import bpy
import numpy as np
from bpy.types import Material, Scene, World

from ...core.problems import RaymarchError
from ...core.sonar.rings import RING
from ...core.sonar.sonar import Sonar
from ...core.world.meshes import MAX_LINKS
from ...scene.access import present, view_layer_of
from ...scene.materials.receivers import is_saved_with_file
from ...scene.properties.settings import settings_of
from ..modes import has_native_shapes
from ..native_shapes.baked import baked_collections
from ..renders import edits
from ..renders.moment import Moment
from . import baked
from .building import RingBuilder, RingGroups
from .rings import WrapperGroups
from .slots import fill_empty_slots
from .volumes import materials_on_grids
from .wrapping import Owner, Wrapper, shading_owners


class SonarBake:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._engine, self._key = scene, scene.render.engine, token_hex(4)
        self._builder = RingBuilder(self._engine)
        self._owners: set[int] = set()  # the ids of the materials and worlds that the shot shows
        self._on_grids: set[int] = set()
        self._has_darkness = False
        self._bits: dict[frozenset[int], int] = {}  # by the ids of a linked collection's objects
        self._built: tuple[RingGroups, dict[str, int]] | None = None
        # The layer draws the rings on slots that are empty, so these are filled before it is baked.
        self._fill_slots()

    def read(self, now: Moment) -> None:
        sonar = self._with_bits_of_shot(now)
        self._builder.record(now, sonar, view_layer_of(now.depsgraph).name)
        self._owners |= {owner.session_uid for owner in shading_owners(now)}
        self._has_darkness |= sonar.darkness > 0
        if sonar.rings["fog"].any():
            self._on_grids |= {material.session_uid for material in materials_on_grids(now.depsgraph)}

    def build(self) -> None:
        """Does all that can fail, and leaves an earlier bake as it is."""
        for item in bpy.data.objects:
            emits = any(slot.material and is_saved_with_file(slot.material) for slot in item.material_slots)
            if emits and not is_saved_with_file(item) and any(item.session_uid in own for own in self._bits):
                raise RaymarchError(
                    f"{item.name} is linked from another file, so a bake cannot mark it as being in a collection that "
                    "the sonar refers to; make it local, or set Sonar to Layer"
                )
        key = self._key
        self._built = self._builder.build_shot(self._scene, baked.start_attribute(key), baked.links_attribute(key))

    def discard(self) -> None:
        if self._built:
            bpy.data.batch_remove(self._built[0].data)
        baked.undo_edits(self._key)

    def link(self) -> None:
        """Comes after the shapes' bake is linked, since it wraps their materials too."""
        scene, (built, starts) = self._scene, present(self._built)
        self._fill_slots()  # An earlier bake has given its slots back.
        groups = WrapperGroups()
        groups.show(built)
        wrapper = Wrapper(self._engine, groups)
        wrapper.switch(is_on=True)
        on_grids = {material for material in bpy.data.materials if material.session_uid in self._on_grids}
        for owner in self._owners_to_wrap():
            if isinstance(owner, Material):
                # Copies for tiers would not follow later edits of the material.
                wrapper.wrap_material(owner, owner, has_passes=settings_of(scene).use_passes, wants_tiers=False)
            elif self._has_darkness:
                wrapper.wrap_world(owner, owner)
            if built.fog:
                wrapper.wrap_volume(owner, on_grids)
        baked.keep_edits(self._key)
        baked.adopt(scene, self._key)
        for layer in scene.view_layers:
            if layer.name in starts:
                layer[baked.start_attribute(self._key)] = float(starts[layer.name])
        for item in bpy.data.objects:
            if bits := sum(bit for members, bit in self._bits.items() if item.session_uid in members):
                item[baked.links_attribute(self._key)] = float(bits)
        scene.update_tag()

    def _fill_slots(self) -> None:
        fill_empty_slots(self._engine, is_for_bake=True)
        self._owners |= {block.session_uid for block in edits.added(edits.Purpose.SHADING)}
        baked.keep_edits(self._key)

    def _owners_to_wrap(self) -> list[Owner]:
        players = [item for collection in baked_collections(self._scene) for item in collection.objects]
        of_shapes = {slot.material for item in players for slot in item.material_slots}
        owners: list[Material | World] = [*bpy.data.materials, *bpy.data.worlds]
        return [
            own for own in owners if (own.session_uid in self._owners or own in of_shapes) and is_saved_with_file(own)
        ]

    def _with_bits_of_shot(self, now: Moment) -> Sonar:
        """A frame numbers only the collections that its own emitters refer to. A bake needs one numbering for all."""
        sonar = now.frame.sonar or Sonar(np.zeros(0, RING))
        rings, names = sonar.rings.copy(), ("receivers", "blockers", "carrier")
        used = {sonar.spared_bit, *(int(bit) for name in names for bit in np.unique(rings[name]))}
        in_shot = {0: 0} | {bit: self._bit_in_shot(bit, now) for bit in sorted(used - {0})}
        for name in names:
            rings[name] = [in_shot[bit] for bit in rings[name].tolist()]
        return replace(sonar, rings=rings, spared_bit=in_shot[sonar.spared_bit])

    def _bit_in_shot(self, bit: int, now: Moment) -> int:
        members = frozenset(uid for uid, bits in now.links_of_objects.items() if bits & bit)
        if members not in self._bits:
            free = [own for own in (bit, *(1 << shift for shift in range(MAX_LINKS))) if own not in self._bits.values()]
            if not free:
                raise RaymarchError(f"the sonar of {now.scene.name} refers to more than {MAX_LINKS} collections")
            self._bits[members] = free[0]
        if self._bits[members] != bit and now.frame.solid and has_native_shapes(now.scene, self._engine):
            # A shape's faces are baked with the frame's own numbering.
            raise RaymarchError(
                f"on frame {now.scene.frame_current} of {now.scene.name}, other emitters with linked collections are "
                "visible than before; key their Mute instead of their visibility, or set Shapes to Layer"
            )
        return self._bits[members]
