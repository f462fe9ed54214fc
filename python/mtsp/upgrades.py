"""The version of each stored format, and the steps that bring an earlier version up to it.

To change a released format, append a step to its entry below. Writers take the version from here,
and readers see only the current one. `tests/compatibility` opens what each release stored.
The knowledge base is read in Rust, and its version is in `kb/manifest.rs`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

Record = dict[str, Any]


class StoredFormat(NamedTuple):
    """A format whose JSON record names its version."""

    key: str
    """The key that holds the version. A record without it has version 1."""
    steps: tuple[Callable[[Record], Record], ...] = ()
    """The first step makes version 2 of version 1, and so on. None changes its argument."""

    @property
    def version(self) -> int:
        """The version that this release writes."""
        return len(self.steps) + 1

    def reads(self, record: Record) -> bool:
        """Whether this release knows the record's version."""
        return record.get(self.key, 1) in range(1, self.version + 1)

    def upgraded(self, record: Record) -> Record:
        """A record that it `reads`, in the current version."""
        for number in range(int(record.get(self.key, 1)), self.version):
            record = self.steps[number - 1](record) | {self.key: number + 1}
        return record


def _model_with_kind_and_settings(description: Record) -> Record:
    """Format 1 left these to the code. They are literals, since the code's values may change."""
    settings = {
        "segmentation": 1,
        "features": 1,
        "mention_floor": 0.15,
        "encoder_windows": {"pieces": 256, "before": 40, "after": 12, "faint": 0.02},
    }
    return description | {"kind": "sparse", "settings": settings}


MODEL = StoredFormat("format_version", (_model_with_kind_and_settings,))
"""`model.json`, and the description in a pickled model."""
DOCUMENT = StoredFormat("format_version")
"""A line of JSON Lines."""
PARTITIONS = StoredFormat("format_version")
"""`.mtsp/run.json`."""
REPORT = StoredFormat("version")
"""`report.json`, which only other programs read."""
SPACY = StoredFormat("version")
"""The component's `component.json`, and what it keeps in a `Doc`."""
STUDY = StoredFormat("version")
"""`experiment.json`. The version is also part of each finished run's key."""
