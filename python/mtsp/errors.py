"""The exceptions and the warning that mtsp raises."""

from os import PathLike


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
        return f"{place}: {message}" if place else message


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
