"""A program written against a release keeps working. Adding is free, and removing fails here."""

import json
from importlib import import_module

import pytest

import frozen
import mtsp

NAMED, KEYWORD, PLACED = "POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY", "POSITIONAL_ONLY"


@pytest.fixture(scope="module")
def surface(release):
    return json.loads((release / "surface.json").read_bytes())


def breaks(old, new):
    """The parameters for which a call that fitted `old` would fail, or change, under `new`."""
    found = []
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(new)}
    for place, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR"):
            kept = any(own == kind for _, own, _ in new)
        elif kept := name in now:
            new_place, new_kind, new_default = now[name]
            kept = new_kind in (kind, NAMED) and (kind == KEYWORD or new_place == place)
            # `None` stands for a value that is worked out later, which the stored answers check.
            kept &= default is None or new_default in (default, "None")
        found += [] if kept else [name]
    known = {name for name, _, _ in old}
    required = [n for n, kind, default in new if default is None and not kind.startswith("VAR")]
    return found + [name for name in required if name not in known]


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        (lambda a, b=1, c=2, *, d=3, e=4: 0, []),
        (lambda a=0, b=1, d=3: 0, []),
        (lambda a, *, d=3: 0, ["b"]),
        (lambda a, c=2, b=1, *, d=3: 0, ["b"]),
        (lambda a, *, b=1, d=3: 0, ["b"]),
        (lambda a, /, b=1, *, d=3: 0, ["a"]),
        (lambda a, b=2, *, d: 0, ["b", "d"]),
        (lambda a, b=1, *, d=3, e: 0, ["e"]),
    ],
)
def test_only_a_change_that_breaks_a_call_counts(new, broken):
    assert breaks(frozen.parameters(lambda a, b=1, *, d=3: 0), frozen.parameters(new)) == broken


def test_every_import_path_works(surface):
    pytest.importorskip("spacy")
    pytest.importorskip("onnx")
    for name in surface["modules"]:
        assert import_module(name).__name__.startswith("mtsp")


def test_every_public_name_takes_the_calls_that_it_took(release, surface):
    pytest.importorskip("spacy")
    old = json.loads((release / "signatures.json").read_bytes())
    mtsp.Config()  # It has its signature only from its first use.
    new = frozen.python_surface(surface["public"])
    assert sorted(old.keys() - new.keys()) == []
    broken = {name: breaks(own, new[name] or []) for name, own in old.items() if own}
    assert {name: own for name, own in broken.items() if own} == {}


def test_every_command_takes_the_arguments_and_flags_that_it_took(surface):
    now = frozen.commands()
    for command, flags in surface["commands"].items():
        assert flags.keys() <= now[command].keys(), command
        required = {flag for flag, needed in now[command].items() if needed}
        assert required <= {flag for flag, needed in flags.items() if needed}, command


def test_every_option_of_a_configuration_remains(surface):
    assert set(surface["options"]) <= set(frozen.keys(mtsp.Config().model_dump()))
