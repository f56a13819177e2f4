"""Gives each collection that sonar refers to a bit, and each object the bits of its collections."""

from collections.abc import Iterable
from typing import Any

from ...core.problems import LimitError
from ...core.world.meshes import MAX_LINKS
from ..tracking.changes import uid_of
from .carriers import carried_by


class Links:
    def __init__(self) -> None:
        self._bits: dict[int, int] = {}
        self._carriers: dict[int, int] = {}
        self.of_object: dict[int, int] = {}

    def bit(self, collection: Any) -> int:
        """0 for no collection."""
        if not collection:
            return 0
        if uid_of(collection) not in self._bits:
            if len(self._bits) == MAX_LINKS:
                raise LimitError(f"more than {MAX_LINKS} collections receive, block, are highlighted or stay lit")
            self._add(uid_of(collection), collection.original.all_objects)
        return self._bits[uid_of(collection)]

    def carrier_bit(self, rig: Any) -> int:
        """For the character that an armature moves. Ask after the collections: a crowd shares what they leave."""
        if not rig:
            return 0
        if uid_of(rig) not in self._carriers:
            if len(self._bits) < MAX_LINKS:
                self._carriers[uid_of(rig)] = self._add(uid_of(rig), carried_by(rig.original))
            else:
                self._carriers[uid_of(rig)] = self._mark(
                    max(self._carriers.values(), default=0), carried_by(rig.original)
                )
        return self._carriers[uid_of(rig)]

    def _add(self, uid: int, members: Iterable[Any]) -> int:
        self._bits[uid] = self._mark(1 << len(self._bits), members)
        return self._bits[uid]

    def _mark(self, bit: int, members: Iterable[Any]) -> int:
        for member in members:
            self.of_object[member.session_uid] = self.of_object.get(member.session_uid, 0) | bit
        return bit

    def of_instance(self, uid: int, instancer_uid: int) -> int:
        return self.of_object.get(uid, 0) | self.of_object.get(instancer_uid, 0)
