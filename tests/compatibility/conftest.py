import json
import shutil
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))


@pytest.fixture(scope="package", params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path_factory):
    """A copy of what one release stored, with the shared lexicon back in every model."""
    folder = tmp_path_factory.mktemp("release") / request.param.name
    shutil.copytree(request.param, folder)
    for file in folder.rglob("model.json"):
        lexicon = file.with_name("lexicon.bin")
        if lexicon.name in json.loads(file.read_bytes())["files"] and not lexicon.exists():
            lexicon.hardlink_to(folder / "models" / "bundled" / lexicon.name)
    return folder


@pytest.fixture(scope="package")
def stored(release):
    """The answers that the release gave."""
    return json.loads((release / "answers.json").read_bytes())
