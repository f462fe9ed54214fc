"""What `--fine-tune` adds: the network learns too, and some documents are kept from it.

Only this module's functions reach PyTorch, and only when they are called.
"""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from mtsp import _core
from mtsp.atomic import StrPath
from mtsp.config import Config
from mtsp.document import Document
from mtsp.document.model import COREF, TYPE
from mtsp.errors import ConfigError, InputError
from mtsp.extras import install_fix
from mtsp.learn.checkpoints import digest, fingerprint
from mtsp.learn.progress import Progress
from mtsp.model import core_types
from mtsp.model.core_types import Classifiers, Stage, Task
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned, bundled_lexicon
from mtsp.model.schedule import Schedule

if TYPE_CHECKING:
    from mtsp.learn.networks.tuning import Tuner

_EXTRA = "fine-tune"
_FOR_TRANSFORMERS = "transformers", "onnxruntime", "onnx", "tokenizers"
_HELD_BACK, _HELD_BESIDE_DEV = 4, 10
"""One in so many documents is kept from the network."""
_FOLDER = "network"


class Request(NamedTuple):
    """The encoder of a new network, if there is to be one, and the folder for checkpoints."""

    encoder: str | None
    checkpoints: StrPath | None


class Division(NamedTuple):
    """The places of the training documents for the network, for the SSVM, and in place of dev."""

    network: Sequence[int]
    search: Sequence[int]
    dev: Sequence[int]


def require(start: Learned | None, encoder: str | None) -> None:
    """Refuses at once what cannot be tuned, or not with what is installed."""
    if start is None and encoder is None:
        raise ConfigError(
            "--fine-tune needs a network to tune",
            fix="Add --from default, or for another language "
            "--encoder FacebookAI/xlm-roberta-base.",
        )
    if start is not None and not isinstance(start.detector, Network):
        raise ConfigError(
            "the model that training starts from has no network to tune",
            fix="Leave out --fine-tune, or start from default or accurate.",
        )
    transforms = start is None or start.transformer is not None
    try:
        for library in ("torch", *_FOR_TRANSFORMERS * transforms):
            import_module(library)
    except ImportError as error:
        cause = f"--fine-tune needs {error.name}, which is not installed"
        raise ConfigError(cause, fix=install_fix(_EXTRA)) from None


def blank(tasks: tuple[Task, ...]) -> Learned:
    """A model that has learned nothing, and has no network yet."""
    config, file = Config(detect_mentions=True), bundled_lexicon()
    lexicon = _core.Lexicon(file)
    prior = core_types.compiler(config, tasks, lexicon, None, ()).prior()
    schedule = Schedule((Stage(prior, tuple(range(len(tasks)))),))
    classifiers = Classifiers(None, (None,) * len(tasks))
    return Learned(
        config, tasks, Network.layers, classifiers, schedule, {}, (), file, lexicon, None
    )


def divided(count: int, has_dev: bool) -> Division:
    """The network's output on its own documents is too good for anything else to learn from."""
    least = 1 if has_dev else 2
    if count <= least:
        raise InputError(
            f"--fine-tune needs {least + 1} or more annotated documents, as some are held back",
            fix="Split them into several, or leave out --fine-tune.",
        )
    size = max(count // (_HELD_BESIDE_DEV if has_dev else _HELD_BACK), least)
    held = [(at + 1) * count // size - 1 for at in range(size)]
    others = sorted(set(range(count)).difference(held))
    return Division(others, held, []) if has_dev else Division(others, held[1::2], held[::2])


def taken_over(start: Learned, tasks: Sequence[Task], names: Collection[str]) -> set[str]:
    """Those of `names` that the network is to learn. Types that an earlier adaptation gave to
    sparse corrections stay with them.
    """
    own, types = start.detector, next((task for task in tasks if task.name == TYPE), None)
    gives = not isinstance(own, Network) or types == Task(TYPE, own.design.labels.types)
    return {COREF, *[TYPE] * (gives or types not in start.tasks)}.intersection(names)


def with_network(learned: Learned, network: Network) -> Learned:
    """A task whose types the network no longer gives still needs some source."""
    empty, pairs = core_types.table(learned.config.features.bits), learned.classifiers.tasks
    tables = tuple(
        empty if table is None and task.name == core_types.REPLACED + TYPE else table
        for task, table in zip(learned.tasks, pairs, strict=True)
    )
    return replace(
        learned, detector=network, classifiers=learned.classifiers._replace(tasks=tables)
    )


def _only(document: Document, names: Collection[str]) -> Document:
    cleared = {key: None for key, task in (("cluster", COREF), ("type", TYPE)) if task not in names}
    mentions = [replace(mention, **cleared) for mention in document.mentions]  # type: ignore[arg-type]
    return replace(document, mentions=mentions, tasks=document.tasks.intersection(names))


@contextmanager
def _work(checkpoints: StrPath | None, key: str) -> Iterator[Path]:
    """A folder that outlives an interruption, if there are `checkpoints`."""
    if checkpoints is None:
        with TemporaryDirectory() as folder:
            yield Path(folder)
        return
    (work := Path(checkpoints, _FOLDER, key)).mkdir(parents=True, exist_ok=True)
    yield work
    shutil.rmtree(work.parent)


@contextmanager
def tuner(
    request: Request,
    learned: Learned,
    train: Sequence[Document],
    names: Collection[str],
    division: Division,
    *,
    partial: bool,
    detects: bool,
    threads: int,
    progress: Progress,
) -> Iterator["Tuner"]:
    """One that teaches the tasks `names` to the network of `learned`, or to a new one."""
    from mtsp.learn.networks.tuning import Settings, Tuner, session

    start, config = learned.detector, learned.config
    documents, types = [_only(own, names) for own in train], dict(learned.tasks).get(TYPE, ())
    options = config.network.epochs, config.network.rate, partial, detects, config.seed
    origin = start.checksum if isinstance(start, Network) else request.encoder
    key = digest(_core.__version__, origin, fingerprint(documents), division, options, types)
    with _work(request.checkpoints, key) as work, session(config.seed, threads):
        settings = Settings(*options, work, progress)
        if isinstance(start, Network):
            types = types if TYPE in names else start.design.labels.types
            yield Tuner.of(start, documents, types, settings)
        else:
            new = Tuner.over(request.encoder or "", documents, types, settings)
            new.warm_up(division.network)
            yield new
