"""Says what is wrong with a scene, in words for its author."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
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
    """The scene asks for more than a stated limit. `subject` names what asks for the most, where that is known."""

    def __init__(self, message: str, subject: str = "", *, row: int | None = None) -> None:
        """Code that knows no names gives the subject's row in its table instead; see `naming_rows`."""
        super().__init__(message)
        self.subject, self.row = subject, row


@contextmanager
def naming_rows(names: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except LimitError as error:
        if error.row is not None and not error.subject:
            error.subject = names[error.row]
        raise


class FatalProblemsError(RaymarchError):
    """So much of the scene was left out that the result would be wrong."""

    def __init__(self, problems: list[Problem]) -> None:
        others = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        super().__init__(f"{problems[0]}{others}")
        self.problems = problems


def raise_fatal(problems: Iterable[Problem]) -> None:
    if fatal := [problem for problem in problems if problem.is_fatal]:
        raise FatalProblemsError(fatal)
