"""The exceptions and the warning that mtsp raises."""

import re
from os import PathLike

# All controls but the tab and the line feed, and what reverses the direction of the rest of a line.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` with escapes for what could steer a terminal. JSON stays the same JSON."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


class MtspError(Exception):
    """Base of every error. It prints as `file:line: cause. fix`."""

    def __init__(
        self,
        cause: str,
        *,
        path: str | PathLike[str] | None = None,
        line: int | None = None,
        fix: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.path = path
        self.line = line
        self.fix = fix

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part is not None)
        message = f"{self.cause.rstrip('.')}. {self.fix}" if self.fix else self.cause
        return printable(place.replace("\n", "\\n") + f": {message}" if place else message)


class InputError(MtspError):
    """A document, or a file of documents, is malformed or does not suit the task."""


class OutputError(MtspError):
    """A result cannot be written."""


class ConfigError(MtspError):
    """Options are invalid or contradict each other."""


class ModelError(MtspError):
    """A saved model is missing, damaged or from a later release."""


class KnowledgeBaseError(MtspError):
    """A knowledge base or its source is missing, damaged or from a later release."""


class DownloadError(MtspError):
    """A file did not arrive whole."""


class ClusterError(MtspError):
    """A cluster cannot be reached, or cannot do the work."""


class MtspWarning(UserWarning):
    """The work goes on, but its result may not be what was meant."""

    def __str__(self) -> str:
        return printable(super().__str__())
