"""Finds the order in which shapes and groups combine."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class OrderEntry(NamedTuple, Generic[Item]):
    order: int
    name: str
    path: tuple[int, ...]  # tells the instances of one object apart
    group: Hashable  # the key of the group that holds it, or None
    key: Hashable  # by which its members refer to it
    item: Item

    @property
    def rank(self) -> tuple[int, str, tuple[int, ...]]:
        return self.order, self.name, self.path


def in_order(entries: "Iterable[OrderEntry[Item]]") -> "Iterator[tuple[int, OrderEntry[Item]]]":
    """Yields each entry with its depth, every group before its members. Members of a missing group are left out."""
    members = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.rank, reverse=True):
        members[entry.group].append(entry)
    pending = [(0, entry) for entry in members[None]]
    while pending:
        depth, entry = pending.pop()
        yield depth, entry
        pending += [(depth + 1, member) for member in members.get(entry.key, ())]
