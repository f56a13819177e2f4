"""Gives each collection that sonar refers to a bit, and each object the bits of its collections."""

from typing import Any

from ...core.problems import LimitError
from ...core.world.meshes import MAX_LINKS
from ..tracking.changes import uid_of


class Links:
    def __init__(self) -> None:
        self._bits: dict[int, int] = {}
        self.of_object: dict[int, int] = {}

    def bit(self, collection: Any) -> int:
        """0 for no collection."""
        if not collection:
            return 0
        if uid_of(collection) not in self._bits:
            if len(self._bits) == MAX_LINKS:
                raise LimitError(f"more than {MAX_LINKS} collections receive, block or stay lit")
            bit = self._bits[uid_of(collection)] = 1 << len(self._bits)
            for member in collection.original.all_objects:
                self.of_object[member.session_uid] = self.of_object.get(member.session_uid, 0) | bit
        return self._bits[uid_of(collection)]

    def of_instance(self, uid: int, instancer_uid: int) -> int:
        return self.of_object.get(uid, 0) | self.of_object.get(instancer_uid, 0)
