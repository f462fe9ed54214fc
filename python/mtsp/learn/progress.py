"""What training tells its caller as it goes."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """A line of news, and how far the part of training that it is about has come."""

    part: str
    message: str = ""
    done: int = 0
    total: int = 0


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """Ignore the news."""
