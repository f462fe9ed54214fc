"""The models that come with mtsp."""

import os
from pathlib import Path

from mtsp.atomic import StrPath
from mtsp.model.parameters import BUNDLED
from mtsp.model.storage import DESCRIPTION, Contents

DEFAULT, ACCURATE = NAMES = "default", "accurate"


def model_folder(name: StrPath | None) -> StrPath:
    """The folder of a shipped model's name, unless a folder of that name is at hand."""
    if name is None or (os.fspath(name) in NAMES and not Path(name).is_dir()):
        folder = BUNDLED / (name or DEFAULT)
        return folder if (folder / DESCRIPTION).is_file() else BUNDLED
    return name


def read_model(folder: StrPath) -> Contents:
    """The shipped models share one copy of the lexicon."""
    return Contents.read(folder, shared=BUNDLED if Path(folder).parent == BUNDLED else None)
