"""The record, inside a folder of partitions, of what each partition was made from."""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mtsp import upgrades
from mtsp.atomic import StrPath, check_replaceable, replace_file
from mtsp.errors import OutputError

VERSION = upgrades.PARTITIONS.version
MARKER = ".mtsp/run.json"
_RECEIPT = ".receipt"


class Receipt(NamedTuple):
    """A finished partition."""

    key: str
    """A name for the model, the options and the input's place."""
    inputs: dict[str, str | None]
    """The checksum of each file that was read."""
    output: str | None
    """The partition's checksum. An input without documents has no partition."""
    documents: int
    tokens: int
    skipped: list[str]
    """The errors of bad documents."""
    foreign: bool
    """Whether the input merely lay in a folder, and is something else than documents."""


def checksum(path: StrPath) -> str | None:
    """That of a file's content, or `None` if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _read(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _write(path: Path, record: dict[str, Any]) -> None:
    with replace_file(path) as temporary:
        temporary.write_text(f"{json.dumps(record)}\n")


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise OutputError(f"cannot be removed: {error.strerror}", path=path) from None


@dataclass(frozen=True)
class Ledger:
    """The folder, for one run. A file in it is mtsp's only if it has a receipt."""

    folder: Path
    run: str
    """A name for the model and the options."""

    def _mark(self, complete: bool) -> None:
        record = {"format_version": VERSION, "run": self.run, "complete": complete}
        _write(self.folder / MARKER, record)

    def _receipt(self, name: str) -> Path:
        return (self.folder / MARKER).with_name(name + _RECEIPT)

    def begin(self) -> None:
        """Claim the folder, which must be new, empty, or an earlier run's."""
        marker = self.folder / MARKER
        if not marker.parent.is_dir():
            check_replaceable(self.folder, MARKER)
        if not upgrades.PARTITIONS.reads(record := _read(marker)):
            version = record["format_version"]
            raise OutputError(
                f"has format version {version}, and this release writes version {VERSION}",
                path=marker,
                fix="Upgrade mtsp, or choose another folder.",
            )
        self._mark(complete=False)

    def check(self) -> None:
        """Fail unless this process sees the folder as `begin` left it."""
        if _read(self.folder / MARKER).get("run") != self.run:
            raise OutputError(
                "a worker cannot see this folder, or another run has taken it",
                path=self.folder,
                fix="Use a folder that every worker has at this path, for one run at a time.",
            )

    def finished(self, name: str, key: str) -> Receipt | None:
        """The receipt of a partition, unless it or anything behind it has changed."""
        try:
            receipt = Receipt(**_read(self._receipt(name)))
            files = {**receipt.inputs, str(self.folder / name): receipt.output}
        except TypeError:
            return None
        same = receipt.key == key and all(checksum(path) == own for path, own in files.items())
        return receipt if same else None

    def start(self, name: str) -> None:
        """Own a partition before it is there, so that no interruption leaves it unaccounted for."""
        _write(self._receipt(name), {})

    def record(self, name: str, receipt: Receipt) -> None:
        """Note that a partition is finished."""
        if receipt.output is None:
            _remove([self.folder / name])
        _write(self._receipt(name), receipt._asdict())

    def end(self, names: Collection[str]) -> None:
        """Remove all partitions but `names`, and what killed workers left."""
        self.check()
        records = (self.folder / MARKER).parent
        for receipt in list(records.glob(f"*{_RECEIPT}")):
            if (name := receipt.name.removesuffix(_RECEIPT)) not in names:
                _remove([self.folder / name, receipt])
        _remove([*self.folder.glob(".*.partial"), *records.glob(".*.partial")])
        self._mark(complete=True)
