"""Gives each collection that sonar refers to a bit, and each object the bits of its collections."""

from collections.abc import Iterable

from bpy.types import Collection, Object

from ...core.problems import LimitError
from ...core.world.meshes import MAX_LINKS
from ..access import original_of
from ..tracking.changes import uid_of
from .carriers import carried_by


class Links:
    def __init__(self) -> None:
        self._bits: dict[int, int] = {}
        self._carriers: dict[int, int] = {}
        self.of_object: dict[int, int] = {}

    def bit(self, collection: Collection | None) -> int:
        """Returns a collection's bit, or 0 for no collection."""
        if not collection:
            return 0
        if uid_of(collection) not in self._bits:
            if len(self._bits) == MAX_LINKS:
                raise LimitError(
                    f"more than {MAX_LINKS} collections receive, block, are highlighted or stay lit", collection.name
                )
            self._add(uid_of(collection), original_of(collection).all_objects)
        return self._bits[uid_of(collection)]

    def carrier_bit(self, rig: Object | None) -> int:
        """Returns the bit of an armature's character. Ask after the collections, since a crowd shares the bits left."""
        if not rig:
            return 0
        if uid_of(rig) not in self._carriers:
            if len(self._bits) < MAX_LINKS:
                self._carriers[uid_of(rig)] = self._add(uid_of(rig), carried_by(original_of(rig)))
            else:
                self._carriers[uid_of(rig)] = self._mark(
                    max(self._carriers.values(), default=0), carried_by(original_of(rig))
                )
        return self._carriers[uid_of(rig)]

    def _add(self, uid: int, members: Iterable[Object]) -> int:
        self._bits[uid] = self._mark(1 << len(self._bits), members)
        return self._bits[uid]

    def _mark(self, bit: int, members: Iterable[Object]) -> int:
        for member in members:
            self.of_object[member.session_uid] = self.of_object.get(member.session_uid, 0) | bit
        return bit

    def of_instance(self, uid: int, instancer_uid: int) -> int:
        return self.of_object.get(uid, 0) | self.of_object.get(instancer_uid, 0)
