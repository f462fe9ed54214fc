"""All that training learns, and how it is laid out in a model's folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mtsp import _core
from mtsp.config import LAYERS, Config
from mtsp.model.answers import Calibration
from mtsp.model.core_types import (
    Alias,
    Classifiers,
    Corrections,
    Opinion,
    Source,
    Stage,
    Task,
    as_trained,
)
from mtsp.model.detector import Detector
from mtsp.model.format1.rescorer import Rescorer
from mtsp.model.neural import Network
from mtsp.model.rankers import ActionPruner, Greedy
from mtsp.model.schedule import Schedule
from mtsp.model.settings import NETWORK, SPARSE, Settings, known_kind
from mtsp.model.storage import VERSION, Contents

BUNDLED = Path(__file__).parent.parent / "bundled"
LEXICON = "lexicon.bin"


@cache
def bundled_lexicon() -> bytes:
    """The lexicon with which new models are trained. Each model keeps a copy."""
    return (BUNDLED / LEXICON).read_bytes()


def put_schedule(contents: Contents, schedule: Schedule) -> dict[str, Any]:
    """Add a schedule's tables to `contents`, and return its description."""

    def put(name: str, stages: tuple[Stage, ...]) -> list[dict[str, Any]]:
        return [
            stage._asdict() | {"weights": contents.put(f"{name}{at}", stage.weights)}
            for at, stage in enumerate(stages)
        ]

    return {
        "first": put("first", schedule.first),
        "stages": put("stage", schedule.stages),
        "cycles": schedule.cycles,
        "random_seed": schedule.random_seed,
        "greedy": schedule.greedy and schedule.greedy.put(contents),
        "pruner": schedule.pruner and schedule.pruner.put(contents),
    }


def get_schedule(contents: Contents, description: Mapping[str, Any]) -> Schedule:
    """The schedule that `put_schedule` added."""
    table = cache(contents.get)

    def get(name: str) -> tuple[Stage, ...]:
        return tuple(
            Stage(table(stage["weights"]), tuple(stage["free"]), tuple(stage["visible"]))
            for stage in description[name]
        )

    cycles = min(description["cycles"], 1000)
    greedy, pruner = description.get("greedy"), description.get("pruner")
    return Schedule(
        *(get("stages"), cycles, get("first"), description["random_seed"]),
        None if greedy is None else Greedy.get(contents, greedy),
        None if pruner is None else ActionPruner.get(contents, pruner),
    )


def put_detector(contents: Contents, detector: Detector | Network) -> dict[str, Any]:
    """Add a detector's arrays to `contents`, and return its description."""
    if isinstance(detector, Network):
        return detector.put(contents)
    contents.arrays |= {f"detector.{name}": array for name, array in detector.to_arrays().items()}
    return detector.describe()


def get_detector(
    contents: Contents, description: Mapping[str, Any], lexicon: _core.Lexicon | None
) -> Detector:
    """The detector that `put_detector` added."""
    own = {name.removeprefix("detector."): array for name, array in contents.arrays.items()}
    return Detector.from_arrays(description, own, lexicon)


def _put_corrections(contents: Contents, number: int, own: Corrections) -> dict[str, Any]:
    def put(name: object, table: _core.Weights | None) -> str | None:
        return None if table is None else contents.put(f"corrections{number}.{name}", table)

    tasks = [put(*each) for each in enumerate(own.tasks)]
    second = own.opinion and [*map(put, Opinion._fields, own.opinion[:2]), own.opinion.share]
    tables = {"tasks": tasks, "mentions": put("mentions", own.mentions), "opinion": second}
    return own._asdict() | tables


def _get_corrections(contents: Contents, own: Mapping[str, Any]) -> Corrections:
    mentions, *tasks = (name and contents.get(name) for name in (own["mentions"], *own["tasks"]))
    if second := own.get("opinion"):
        second = Opinion(contents.get(second[0]), contents.get(second[1]), second[2])
    return Corrections(**own)._replace(tasks=tasks, mentions=mentions, opinion=second)


def _weight(value: float) -> float:
    if not abs(value) < 1e6:
        raise ValueError(f"a weight is {value}")
    return float(value)


@dataclass(frozen=True, repr=False)
class Learned:
    """A model without its knowledge base."""

    config: Config
    tasks: tuple[Task, ...]
    layers: tuple[str, ...]
    """The layers that features read: the input's, or else the detector's."""
    classifiers: Classifiers
    schedule: Schedule
    calibration: Calibration
    aliases: tuple[Alias, ...]
    lexicon_file: bytes | None
    lexicon: _core.Lexicon | None
    detector: Detector | Network | None
    """What finds tags, trees and mentions. A network scores the tasks as well."""
    encoder_checksum: str | None = None
    card: Mapping[str, Any] = field(default_factory=dict)
    """What `mtsp info` says beyond the above: data, scores, credit, licence, limits."""
    rescorer: Rescorer | None = None
    settings: Settings = field(default_factory=Settings)
    corrections: tuple[Corrections, ...] = ()
    """One for each time that it was adapted."""

    @property
    def sources(self) -> list[Source]:
        """Its sources of evidence, in order."""
        first = [self.detector.source(as_trained(self.tasks))] if self.detector else []
        return [*first, self.classifiers, *self.corrections]

    @property
    def transformer(self) -> Network | None:
        """Its network, if that has a transformer for a trunk."""
        own = self.detector
        return own if isinstance(own, Network) and own.design.base else None

    def contents(self) -> Contents:
        """The model as a folder holds it."""
        contents = Contents(files={LEXICON: self.lexicon_file} if self.lexicon_file else {})
        if self.classifiers.first_pass is not None:
            contents.put("first_pass", self.classifiers.first_pass)
        contents.description = {
            "format_version": VERSION,
            "kind": NETWORK if isinstance(self.detector, Network) else SPARSE,
            "written_by": _core.__version__,
            "card": self.card,
            "config": self.config.model_dump(),
            "settings": self.settings.describe(),
            "tasks": [task._asdict() for task in self.tasks],
            "layers": self.layers,
            "classifiers": [
                weights and contents.put(f"classifier{at}", weights)
                for at, weights in enumerate(self.classifiers.tasks)
            ],
            "schedule": put_schedule(contents, self.schedule),
            "calibration": self.calibration,
            "detector": self.detector and put_detector(contents, self.detector),
            "encoder_checksum": self.encoder_checksum,
            "rescorer": self.rescorer and self.rescorer.put(contents),
            "aliases": [f"{a.key:x} {len(a.documents)} {a.id}" for a in self.aliases],
        }
        if self.corrections:
            each = enumerate(self.corrections)
            contents.description["corrections"] = [_put_corrections(contents, *own) for own in each]
        return contents

    @classmethod
    def of(cls, contents: Contents) -> "Learned":
        """The reverse of `contents`. Damage raises what `storage.refusing` catches."""
        contents = contents.upgraded()
        own = contents.description
        kind, settings = known_kind(own["kind"]), Settings.of(own["settings"])
        lexicon_file = contents.files.get(LEXICON)
        lexicon = None if lexicon_file is None else _core.Lexicon(lexicon_file)
        aliases = (line.split(" ", 2) for line in own["aliases"])
        tables = tuple(None if name is None else contents.get(name) for name in own["classifiers"])
        first_pass = contents.get("first_pass") if "first_pass.gaps" in contents.arrays else None
        get = Network.get if kind == NETWORK else get_detector
        return cls(
            Config().changed(own["config"]),
            tuple(Task(str(t["name"]), tuple(map(str, t["labels"]))) for t in own["tasks"]),
            tuple(layer for layer in LAYERS if layer in own["layers"]),
            Classifiers(first_pass, tables),
            get_schedule(contents, own["schedule"]),
            {task: list(map(_weight, weights)) for task, weights in own["calibration"].items()},
            # Features tell one, two and more documents apart, and weigh no more than these.
            tuple(Alias(int(key, 16), id, [0] * min(int(n), 10**4)) for key, n, id in aliases),
            lexicon_file,
            lexicon,
            None if own["detector"] is None else get(contents, own["detector"], lexicon),
            own["encoder_checksum"],
            dict(own["card"]),
            Rescorer.get(contents, own["rescorer"]) if own["config"]["encoder"] else None,
            settings=settings,
            corrections=tuple(_get_corrections(contents, c) for c in own.get("corrections", ())),
        )
