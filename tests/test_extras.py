import shlex
import sys

import pytest

from corpus_files import save
from mtsp.extras import install_command

METADATA = """Metadata-Version: 2.4
Name: mtsp
Version: 1
Requires-Dist: numpy>=1
Requires-Dist: dask[distributed]>=2025.1 ; extra == 'dask'
Requires-Dist: bokeh ; sys_platform == 'linux' and extra == 'dask'
Requires-Dist: gensim ; extra == 'embeddings'
"""
PARTS = ["dask[distributed]>=2025.1", "bokeh ; sys_platform == 'linux'"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"INSTALLER": "pip"}, [sys.executable, "-m", "pip", "install", "mtsp[dask]"]),
        ({"direct_url.json": "{}"}, [sys.executable, "-m", "pip", "install", *PARTS]),
        ({"INSTALLER": "uv\n"}, ["uv", "pip", "install", "--python", sys.executable, "mtsp[dask]"]),
        ({"../pipx_metadata.json": "{}"}, ["pipx", "runpip", "mtsp", "install", "mtsp[dask]"]),
    ],
)
def test_the_command_suits_the_installation(files, expected, tmp_path, monkeypatch):
    for name, text in {"METADATA": METADATA, **files}.items():
        save(tmp_path / "mtsp-1.dist-info" / name, text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert shlex.split(install_command("dask")) == expected
