"""What is wrong with a scene, in words for its author."""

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
