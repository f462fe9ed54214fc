"""A trained network as part of a model: its weights, and how the core is to use them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, NamedTuple, Self

from numpy.typing import NDArray
from pydantic import Field

from mtsp import _core
from mtsp.config import Section
from mtsp.document import Document
from mtsp.document.model import TYPE
from mtsp.errors import ModelError
from mtsp.model.core_types import AGAIN, NetworkSource, Task
from mtsp.model.detector import word_views
from mtsp.model.feature_view import View
from mtsp.model.storage import Contents
from mtsp.model.transformer.base import Base
from mtsp.model.transformer.trunk import Transformer

Probability = Annotated[float, Field(ge=0, le=1)]
REVIEW = "heads.review"
"""The array with the weights of a second look at the antecedents, which PyTorch does not train."""
_STORED = "network."
_NATIVE = "heads.", "trunk."
"""The arrays that the core reads. The others adapt a transformer."""


class Labels(NamedTuple):
    """The values that a network chooses from."""

    types: tuple[str, ...]
    upos: tuple[str, ...]
    xpos: tuple[str, ...]
    relations: tuple[str, ...]


class Design(Section):
    """All that decides a network's answers, beside its weights."""

    version: int = _core.NETWORK_VERSION
    """That of what the core tells a network of a document."""
    labels: Labels
    window: Annotated[int, Field(ge=1, le=1000)]
    """The recent mentions among which a mention looks for its antecedent, beside the index's."""
    best: Annotated[int, Field(ge=1, le=100)]
    """How many of them get a close look."""
    threshold: Probability = 0.4
    """The probability from which a mention is kept."""
    faint: Probability = 0.005
    """The least probability of an antecedent that the search sees, beside the likeliest."""
    voice: Probability = 0.7
    """How far "I" in a quotation follows its speaker, against its own antecedents."""
    base: Base | None = None
    """The pretrained transformer that is its trunk. Without one the core runs a small trunk."""
    depth: Annotated[int, Field(ge=0, le=48)] = 0
    """The layers of `base` that it uses."""
    folder: str | None = None
    """Where the files of `base` are, if they are not to be downloaded."""


@dataclass(frozen=True, repr=False, eq=False)
class Network:
    """Finds tags, trees, mentions, types, antecedents and speakers in one pass over the words."""

    design: Design
    arrays: Mapping[str, NDArray[Any]]
    lexicon: _core.Lexicon | None = None
    _loading: Lock = field(default_factory=Lock, init=False)

    layers = ("upos", "xpos", "relations", "governors")
    """The fields of `Document` that it predicts."""

    @property
    def threshold(self) -> float:
        return self.design.threshold

    @property
    def width(self) -> int:
        """The length of the vectors that the core needs from a transformer, or 0."""
        return self.arrays["heads.hidden.weight"].shape[1] if self.design.base else 0

    def native(self, *, portable: bool = False) -> _core.Network:
        """The parts that the core runs. `portable` does without the processor's vector products."""
        arrays = {name: own for name, own in self.arrays.items() if name.startswith(_NATIVE)}
        return _core.Network(arrays, self.design.labels, self.lexicon, portable)

    @cached_property
    def core(self) -> _core.Network:
        return self.native()

    @cached_property
    def _transformer(self) -> Transformer | None:
        base, folder = self.design.base, Path(self.design.folder) if self.design.folder else None
        return base and Transformer(base, self.arrays, self.design.depth, folder)

    def changed(self, **changes: Any) -> Self:
        """The same weights under another design."""
        return replace(self, design=Design.model_validate(dict(self.design) | changes))

    @cached_property
    def checksum(self) -> str:
        contents = Contents()
        contents.description = self.put(contents)
        return contents.checksum()

    def widened(self, tasks: Sequence[Task]) -> tuple[Task, ...]:
        """The tasks, with all of its types where they have only some."""
        own = Task(TYPE, self.design.labels.types)
        return tuple(own if t.name == TYPE and {*t.labels} <= {*own.labels} else t for t in tasks)

    def source(self, tasks: Sequence[Task] = ()) -> NetworkSource:
        """It abstains from types unless that task, or one that replaced it, has its labels."""
        own = self.design
        names = (task.name for task in reversed(tasks) if task.labels == own.labels.types)
        types = next((name for name in names if name.rstrip(AGAIN) == TYPE), None)
        return NetworkSource(self.core, types, own.window, own.best, own.faint, own.voice)

    def views(
        self, documents: Sequence[Document], detect: Sequence[bool], threads: int
    ) -> list[View]:
        """What the core gets of each document. A transformer is loaded when it is first needed."""
        views = word_views(documents, None, 0, detect)
        with self._loading:
            transformer = self._transformer
        if transformer is None:
            return views
        pairs = zip(views, transformer(documents, threads), strict=True)
        return [view._replace(vectors=vectors) for view, vectors in pairs]

    def put(self, contents: Contents) -> dict[str, Any]:
        """Add its arrays to `contents`, and return its description."""
        contents.arrays |= {_STORED + name: array for name, array in self.arrays.items()}
        return self.design.model_dump(mode="json")

    @classmethod
    def get(
        cls, contents: Contents, description: Mapping[str, Any], lexicon: _core.Lexicon | None
    ) -> Self:
        """The network that `put` added."""
        if (version := description["version"]) > _core.NETWORK_VERSION:
            cause = f"needs networks of version {version}, which this release lacks"
            raise ModelError(cause, fix="Upgrade mtsp.")
        stored = (item for item in contents.arrays.items() if item[0].startswith(_STORED))
        arrays = {name.removeprefix(_STORED): array for name, array in stored}
        return cls(Design.model_validate(description), arrays, lexicon)
