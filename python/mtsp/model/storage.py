"""A model's folder: a JSON description, and files that it names with their checksums.

Nothing in it is ever run: arrays are read without pickle, and every length is checked.
"""

import glob
import hashlib
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtsp import _core, upgrades
from mtsp.atomic import StrPath, check_replaceable, replace_folder
from mtsp.errors import ModelError, MtspError, OutputError

DESCRIPTION = "model.json"
VERSION = upgrades.MODEL.version
_FORMAT = "mtsp-model"
_ARRAYS = "weights.npz"
_AGAIN = "Copy or train the model again."
_LARGEST = 2**31


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _seal(description: Mapping[str, Any]) -> str:
    """A checksum of the values, so that line endings and indentation do not matter."""
    rest = {key: value for key, value in description.items() if key != "checksum"}
    return _checksum(json.dumps(rest, sort_keys=True).encode())


@dataclass
class Contents:
    """What a folder holds."""

    description: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    _tables: dict[int, str] = field(default_factory=dict)

    def put(self, name: str, weights: _core.Weights) -> str:
        """Add a table of weights unless it is there, and return the name under which it is."""
        if self._tables.setdefault(id(weights), name) == name:
            length, indices, values = weights.entries()
            # The gaps between indices compress far better than the indices.
            self.arrays[f"{name}.gaps"] = np.diff(indices, prepend=0, append=length).astype("<u4")
            self.arrays[f"{name}.values"] = values.astype("<f4")
        return self._tables[id(weights)]

    def get(self, name: str) -> _core.Weights:
        """The table that `put` added."""
        ends = np.cumsum(self.arrays[f"{name}.gaps"], dtype=np.uint32)
        return _core.Weights(int(ends[-1]), ends[:-1], self.arrays[f"{name}.values"].astype("=f4"))

    def checksum(self) -> str:
        """A hash of everything in it."""
        arrays = {name: _checksum(array.tobytes()) for name, array in self.arrays.items()}
        files = {name: _checksum(data) for name, data in self.files.items()}
        return _seal({"description": self.description, "arrays": arrays, "files": files})

    def upgraded(self) -> "Contents":
        """A model's contents, from a folder or a pickle, in the current format."""
        return replace(self, description=upgrades.MODEL.upgraded(self.description))

    def write(self, path: StrPath, *, compressed: bool = True) -> None:
        """Write the folder whole, or not at all."""
        packed = io.BytesIO()
        (np.savez_compressed if compressed else np.savez)(packed, allow_pickle=False, **self.arrays)
        files = {_ARRAYS: packed.getvalue(), **self.files}
        description = {
            "format": _FORMAT,
            "format_version": VERSION,
            **json.loads(json.dumps(self.description)),
            "files": {name: _checksum(data) for name, data in files.items()},
        }
        description["checksum"] = _seal(description)
        with replace_folder(path, DESCRIPTION, replaced_files(path)) as folder:
            for name, data in files.items():
                (folder / name).write_bytes(data)
            (folder / DESCRIPTION).write_bytes(f"{json.dumps(description, indent=1)}\n".encode())

    @classmethod
    def read(cls, path: StrPath, shared: Path | None = None) -> "Contents":
        """Read and verify a folder. A file that it lacks may be in the folder `shared`."""
        description = read_description(path)
        files = {}
        with refusing(Path(path, DESCRIPTION)):
            for name, checksum in description["files"].items():
                file = Path(path, Path(name).name)
                file = file if shared is None or file.exists() else shared / file.name
                files[name] = _bytes(file)
                if _checksum(files[name]) != checksum:
                    raise ModelError("is truncated or altered", path=file, fix=_AGAIN)
        with refusing(Path(path, _ARRAYS)), np.load(io.BytesIO(files.pop(_ARRAYS))) as archive:
            if sum(member.file_size for member in archive.zip.infolist()) > _LARGEST:
                raise ValueError("its arrays are too large")
            return cls(description, {name: archive[name] for name in archive.files}, files)


def replaced_files(path: StrPath) -> list[str]:
    """Patterns for the files of the model that is at `path`. Refuses another program's folder."""
    check_replaceable(path, DESCRIPTION)
    try:
        description = json.loads(Path(path, DESCRIPTION).read_bytes())
    except (OSError, ValueError, RecursionError):
        return []
    if not isinstance(description, dict) or description.get("format") != _FORMAT:
        raise OutputError(
            f"has a {DESCRIPTION} that mtsp did not write",
            path=path,
            fix="Choose another path, or remove this one.",
        )
    files = description.get("files")
    return [glob.escape(name) for name in files] if isinstance(files, dict) else []


def _bytes(file: Path) -> bytes:
    try:
        if file.is_file():
            return file.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot be read: {error.strerror}", path=file) from None
    raise ModelError("is missing", path=file, fix=_AGAIN)


def read_description(path: StrPath) -> dict[str, Any]:
    """The verified description of the model in a folder."""
    file = Path(path, DESCRIPTION)
    if not file.is_file():
        cause = f"has no {DESCRIPTION}" if Path(path).exists() else "does not exist"
        cause = "is a file" if Path(path).is_file() else cause
        raise ModelError(cause, path=path, fix="Name a folder that `mtsp train` wrote.")
    with refusing(file):
        description: dict[str, Any] = json.loads(_bytes(file))
        if description["format"] != _FORMAT:
            raise ValueError("it describes something else than an mtsp model")
        version = description["format_version"]
        if not upgrades.MODEL.reads(description):
            raise ModelError(
                f"has format version {version}, and this release reads up to version {VERSION}",
                path=file,
                fix="Upgrade mtsp.",
            )
        if description["checksum"] != _seal(description):
            raise ModelError("is altered", path=file, fix=_AGAIN)
    return description


@contextmanager
def refusing(path: StrPath) -> Iterator[None]:
    """Turns whatever damaged contents can cause into an error that names them."""
    try:
        yield
    except MtspError as error:
        raise ModelError(error.cause, path=error.path or path, fix=error.fix or _AGAIN) from None
    except Exception as error:  # The readers of archives and arrays raise errors of every kind.
        cause = f"is damaged ({type(error).__name__}: {str(error)[:120]})"
        raise ModelError(cause, path=path, fix=_AGAIN) from None
