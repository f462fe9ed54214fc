"""The models that come with mtsp."""

import os
from functools import cache
from pathlib import Path

from mtsp import _core
from mtsp.atomic import StrPath
from mtsp.model.detector import Detector
from mtsp.model.parameters import BUNDLED, bundled_lexicon, get_detector
from mtsp.model.storage import Contents

DEFAULT, ACCURATE = NAMES = "default", "accurate"


def model_folder(name: StrPath | None) -> StrPath:
    """The folder of a shipped model's name, unless a folder of that name is at hand."""
    if name is None or (os.fspath(name) in NAMES and not Path(name).is_dir()):
        return BUNDLED / (name or DEFAULT)
    return name


def read_model(folder: StrPath) -> Contents:
    """The shipped models share one copy of the lexicon."""
    ships = Path(os.path.realpath(folder)).parent == BUNDLED.resolve()
    return Contents.read(folder, shared=BUNDLED if ships else None)


@cache
def tagger() -> Detector:
    """Stands in for the layers that a model was trained with and an input lacks. Stored models'
    answers depend on it, so it never changes.
    """
    contents, lexicon = Contents.read(BUNDLED / "tagger"), _core.Lexicon(bundled_lexicon())
    return get_detector(contents, contents.description["detector"], lexicon)
