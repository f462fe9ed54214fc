from importlib import import_module

import pytest

from mtsp._moved import MOVED


@pytest.mark.parametrize("old", MOVED)
def test_a_released_import_path_gives_the_renamed_module(old):
    package, name = old.rsplit(".", 1)
    assert import_module(old) is import_module(MOVED[old])
    assert getattr(import_module(package), name).__name__ == MOVED[old]
