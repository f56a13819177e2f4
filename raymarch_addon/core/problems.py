"""What is wrong with a scene, in words for its author."""

from collections.abc import Iterable
from typing import NamedTuple


class Problem(NamedTuple):
    subject: str
    cause: str
    is_fatal: bool = False  # so much is missing that a render must fail

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause}"


class RaymarchError(Exception):
    """A failure whose message is meant for the user."""


class LimitError(RaymarchError):
    """The scene asks for more than a stated limit."""


def raise_fatal(problems: Iterable[Problem]) -> None:
    """For work whose result would be wrong without what was left out."""
    for problem in problems:
        if problem.is_fatal:
            raise RaymarchError(str(problem))
