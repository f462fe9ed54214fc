"""A corpus's counts, layers, labels and problems."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from mtsp.document import Document
from mtsp.document.model import COREF, TYPE
from mtsp.errors import InputError, MtspWarning
from mtsp.formats.losses import LAYERS
from mtsp.formats.reading import read
from mtsp.textio import StrPath


@dataclass
class Summary:
    """What `check` found. The counts leave out the documents that have errors."""

    formats: Counter[str] = field(default_factory=Counter)
    """Files, by format."""
    counts: Counter[str] = field(default_factory=Counter)
    layers: Counter[str] = field(default_factory=Counter)
    """Documents, by the layer that they have."""
    tasks: Counter[str] = field(default_factory=Counter)
    """Documents, by the task that they annotate."""
    labels: dict[str, Counter[str]] = field(default_factory=dict)
    """Mentions, by label task and value."""
    errors: list[InputError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def _add(self, document: Document) -> None:
        mentions = document.mentions
        sizes = Counter(m.cluster for m in [*mentions, *document.zeros] if m.cluster is not None)
        self.counts.update(
            {
                "documents": 1,
                "sentences": len(document.sentence_starts),
                "tokens": len(document.words),
                "mentions": len(mentions),
                "clusters": len(sizes),
                "singletons": sum(size == 1 for size in sizes.values()),
                "linked mentions": sum(m.link is not None for m in mentions),
                "discontinuous mentions": sum(bool(m.parts) for m in mentions),
                "zero mentions": len(document.zeros),
            }
        )
        self.layers.update(words for name, words in LAYERS.items() if getattr(document, name))
        self.tasks.update(sorted(document.tasks))
        for mention in mentions:
            for task, value in ((TYPE, mention.type), *mention.labels.items()):
                if value is not None:
                    self.labels.setdefault(task, Counter())[value] += 1
        self._doubt(document)

    def _doubt(self, document: Document) -> None:
        """Note what is well formed, but seldom meant."""
        mentions, tasks = document.mentions, document.tasks
        spans = {(m.start, m.end, tuple(m.parts or ())) for m in mentions}
        doubts = {
            "documents have no tokens": not document.words,
            "documents repeat a span": len(spans) < len(mentions),
            "documents give some mentions no cluster": COREF in tasks
            and any(m.cluster is None for m in mentions),
            "documents give some mentions no type": TYPE in tasks
            and any(m.type is None for m in mentions),
        }
        for doubt, holds in doubts.items():
            if holds:
                count, first = self._doubts.get(doubt, (0, document.id))
                self._doubts[doubt] = count + 1, first

    _doubts: dict[str, tuple[int, str]] = field(default_factory=dict, repr=False)

    def _conclude(self) -> None:
        total = self.counts["documents"]
        for doubt, (count, first) in self._doubts.items():
            self.warnings.append(f"{count} of {total} {doubt}; the first is {first!r}")
        for task, count in self.tasks.items():
            if count < total:
                self.warnings.append(f"only {count} of {total} documents annotate {task!r}")
        for task, values in self.labels.items():
            spellings: dict[str, list[str]] = {}
            for value in values:
                spellings.setdefault(value.strip().casefold(), []).append(value)
            self.warnings += [
                f"the labels {alike} of {task!r} differ only in case or spacing"
                for alike in spellings.values()
                if len(alike) > 1
            ]
        if not total and not self.errors:
            self.errors.append(InputError("there are no documents", fix="Check the path."))


def check(sources: StrPath | Iterable[StrPath], **options: Any) -> Summary:
    """Read everything, and gather every problem. The options are those of `read`."""
    summary = Summary()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", MtspWarning)
        for document in read(
            sources,
            on_error=lambda error: summary.errors.extend([error, *getattr(error, "others", ())]),
            on_file=lambda _, format: summary.formats.update([format]),
            **options,
        ):
            summary._add(document)
    summary.warnings += [str(warning.message) for warning in caught]
    summary._conclude()
    return summary
