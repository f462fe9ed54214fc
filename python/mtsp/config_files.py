"""TOML files that build on each other, and the file and line from which a value came."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mtsp.errors import ConfigError
from mtsp.textio import StrPath, TextFile

_NAMED = Path(__file__).with_name("configs")
_LARGEST = 10**6
_MOST_BASES = 20
# Finding a key's line takes time that is quadratic in this.
_SEARCHED_LINES = 500


class Changes(NamedTuple):
    """Values of options, and the file that has them, if it is one."""

    values: Mapping[str, Any]
    path: StrPath | None = None
    text: str = ""


def read(source: StrPath) -> list[Changes]:
    """A file or a named configuration, after those that it names as its `base`."""
    named = {file.stem: file for file in _NAMED.glob("*.toml")}
    layers: list[Changes] = []
    folder = Path()
    while len(layers) <= _MOST_BASES:
        path = folder / source if _is_readable(folder / source) else named.get(str(source))
        if path is None:
            fix = f"Name a TOML file, or one of: {', '.join(sorted(named))}."
            file, line = (layers[0].path, _line(layers[0], ["base"])) if layers else (None, None)
            cause = f"there is no configuration {str(source)!r}"
            raise ConfigError(cause, path=file, line=line, fix=fix)
        values, text = _parsed(path)
        base = values.pop("base", None)
        layers.insert(0, Changes(values, path, text))
        if base is None:
            return layers
        folder, source = path.parent, str(base)
    raise ConfigError("is its own base", path=layers[0].path, fix="Remove a `base`.")


def _is_readable(path: Path) -> bool:
    """Whether it is a file or a pipe."""
    with suppress(OSError):
        return path.exists() and not path.is_dir()
    return False


def _parsed(path: Path) -> tuple[dict[str, Any], str]:
    text = TextFile(path, max_line=_LARGEST, max_decompressed=_LARGEST, error=ConfigError).text()
    text = re.sub("\r\n?", "\n", text)
    try:
        return tomllib.loads(text), text
    except (ValueError, RecursionError) as error:
        place = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        raise ConfigError(
            f"is not valid TOML: {error}",
            path=path,
            line=int(place[1]) if place else len(text.rstrip("\n").split("\n")),
            fix='Write each option as in `beam = 5` or `arch = "joint"`.',
        ) from None


def merged(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with `changes`, in which a table changes only the keys that it has."""
    result = dict(values)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def _has(values: Any, keys: Sequence[str]) -> bool:
    if not keys:
        return True
    return isinstance(values, Mapping) and keys[0] in values and _has(values[keys[0]], keys[1:])


def origin(layers: Sequence[Changes], keys: Sequence[str]) -> tuple[StrPath | None, int | None]:
    """The file and the line that gave an option its value, as far as any did."""
    layer = next((own for own in reversed(layers) if _has(own.values, keys)), None)
    return (None, None) if layer is None else (layer.path, _line(layer, keys))


def _line(layer: Changes, keys: Sequence[str]) -> int | None:
    lines = layer.text.split("\n")[:_SEARCHED_LINES]
    for count in range(1, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            if _has(tomllib.loads("\n".join(lines[:count])), keys):
                return count
    return None
