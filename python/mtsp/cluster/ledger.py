"""The record, inside a folder of partitions, of what each partition was made from."""

import json
import os
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mtsp import upgrades
from mtsp.atomic import check_replaceable, checksum, is_partial, replace_file
from mtsp.errors import MtspWarning, OutputError
from mtsp.formats.files import RUN as MARKER

VERSION = upgrades.PARTITIONS.version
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

    def _owned(self) -> list[str]:
        receipts = (self.folder / MARKER).parent.glob(f"*{_RECEIPT}")
        return [receipt.name.removesuffix(_RECEIPT) for receipt in receipts]

    def _spare(self, name: str) -> None:
        """Set a partition aside if it is no longer as it was written: it may hold corrections."""
        path, receipt = self.folder / name, _read(self._receipt(name))
        found = checksum(path)
        if found and receipt.get("output", found) != found and path.stat().st_size:
            kept = self._receipt(name).with_name(f"changed-{found[:8]}-{name}")
            try:
                path.replace(kept)
            except OSError as error:
                raise OutputError(f"cannot be moved: {error.strerror}", path=path) from None
            message = f"{path} was changed after mtsp wrote it, and is kept as {kept}"
            warnings.warn(message, MtspWarning, stacklevel=2)

    def begin(self, names: Collection[str]) -> None:
        """Claim the folder, which must be new, empty or an earlier run's, for these partitions."""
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
        owned = self._owned()
        for name in sorted(set(names).difference(owned)):
            if os.path.lexists(self.folder / name):
                cause = "was not written by mtsp, and a partition would replace it"
                raise OutputError(cause, path=self.folder / name, fix="Move or rename it.")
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
        self._spare(name)
        _write(self._receipt(name), {})

    def record(self, name: str, receipt: Receipt) -> None:
        """Note that a partition is finished."""
        if receipt.output is None:
            _remove([self.folder / name])
        _write(self._receipt(name), receipt._asdict())

    def end(self, names: Collection[str]) -> None:
        """Remove all partitions but `names`, and what killed workers left."""
        self.check()
        for name in set(self._owned()).difference(names):
            self._spare(name)
            _remove([self.folder / name, self._receipt(name)])
        for folder in self.folder, (self.folder / MARKER).parent:
            _remove([p for p in folder.glob(".*") if is_partial(p.name) and p.is_file()])
        self._mark(complete=True)
