"""Files and folders that appear whole or not at all, and that replace only what they may.

Everything that mtsp writes goes through `replace_file` or `replace_folder`. Neither replaces an
input (see `mtsp.guard`), and after an error, Ctrl-C or SIGTERM neither leaves a temporary file.
"""

import hashlib
import json
import os
import re
import secrets
import shutil
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from mtsp import cancellation, guard
from mtsp._core import set_unfinished
from mtsp.errors import MtspWarning, OutputError

StrPath = str | os.PathLike[str]

LISTING = ".mtsp"
"""In a folder of documents, the names and checksums of the files that mtsp put there."""
_LISTING_VERSION = 1
_PARTIAL = re.compile(r"\.(.*)\.[0-9a-f]{8}\.partial", re.DOTALL)
_NAME_BYTES = 200
_SWEPT = 2000
"""The most entries that are searched for leftovers, so that a large folder fills in linear time."""
_ELSEWHERE = "Choose another path, or remove this one."


def checksum(path: StrPath) -> str | None:
    """That of a file's content, or `None` if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _short(target: Path) -> str:
    return os.fsencode(target.name)[:_NAME_BYTES].decode(errors="ignore")


def _beside(target: Path, suffix: str) -> Path:
    return target.with_name(f".{_short(target)}.{secrets.token_hex(4)}.{suffix}")


def is_partial(name: str) -> bool:
    """Whether `name` is that of a temporary file or folder of this module."""
    return bool(_PARTIAL.fullmatch(name))


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def _locked(path: Path) -> Iterator[bool]:
    """Whether this process has the lock on `path`, which ends with it however it is killed."""
    if sys.platform == "win32":
        yield False
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        held = False
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        yield held
    finally:
        os.close(descriptor)


def _sweep(target: Path) -> None:
    """Remove what killed runs left while they were writing `target`."""
    with suppress(OSError), os.scandir(target.parent) as entries:
        for entry in islice(entries, _SWEPT):
            if (match := _PARTIAL.fullmatch(entry.name)) and match[1] == _short(target):
                with suppress(OSError), _locked(Path(entry)) as abandoned:
                    if abandoned:
                        _remove(Path(entry))


@contextmanager
def _temporary(target: Path, create: Callable[[Path], None]) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    _sweep(target)
    temporary = _beside(target, "partial")
    with cancellation.terminable(), guard.watching():
        try:
            set_unfinished(temporary, True)
            create(temporary)
            with _locked(temporary):
                yield temporary
        finally:
            with cancellation.uninterrupted():
                set_unfinished(temporary, False)
                _remove(temporary)


@contextmanager
def _writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"cannot write: {error.strerror or error}",
            path=path,
            fix="Check the path, its permissions and the free space. Earlier output is intact.",
        ) from error


@contextmanager
def replace_file(
    path: StrPath, keeps: Callable[[Path, Path], bool] | None = None
) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds.

    An input is replaced only if `keeps(old, new)` says that nothing of it is lost.
    """
    with _writing(path):
        if Path(path).is_dir():
            raise OutputError("is a folder", path=path, fix="Name a file.")
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device such as /dev/null must be written to, never replaced.
            yield Path(path)
            return
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):
            raise OutputError("is write-protected", path=path, fix=_ELSEWHERE)
        with _temporary(target, Path.touch) as temporary:
            yield temporary
            _flush(temporary)
            if guard.is_input(target) and not (keeps and keeps(target, temporary)):
                guard.check([path])
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)


def _is_ours(marker: Path) -> bool:
    """Other programs also write a `model.json`; mtsp's names its format, or has a rare key."""
    if not marker.is_file() or marker.suffix != ".json" or "mtsp" in marker.name:
        return marker.is_file()
    return bool(re.search(rb'"(format": *"mtsp-|configured_kb")', marker.read_bytes()))


def listed(folder: Path) -> dict[str, str] | None:
    """The listing of a folder of documents. That of the first release was an empty file."""
    file = folder / LISTING
    if not (os.path.isfile(file) and (data := file.read_bytes())):  # noqa: PTH113 (never raises)
        return None
    with suppress(ValueError, RecursionError):
        match json.loads(data):
            case {"format_version": version, "files": dict(files)} if version == _LISTING_VERSION:
                return files
    raise OutputError("is damaged, or from a later release", path=file, fix="Name another folder.")


def _files(folder: Path) -> list[str]:
    """All but the folders under `folder`, by their paths in there. Links are not followed."""
    return sorted(
        Path(root, name).relative_to(folder).as_posix()
        for root, _, names in os.walk(folder)
        for name in names
    )


def check_replaceable(path: StrPath, marker: str = LISTING) -> None:
    """Refuse a `path` that is neither free, nor empty, nor a folder with mtsp's `marker`."""
    target = Path(path)
    if path == "-":
        raise OutputError("a folder cannot go to standard output", fix="Name a path.")
    with _writing(path):
        if target.exists() and not (
            target.is_dir() and (_is_ours(target / marker) or not any(target.iterdir()))
        ):
            cause = f"exists, and is not a folder with a {marker} that mtsp wrote"
            raise OutputError(cause, path=path, fix=_ELSEWHERE)
        for name, written in (listed(target) or {}).items():
            if checksum(target / name) not in (None, written):
                cause = "was changed after mtsp wrote it, and the changes would be lost"
                raise OutputError(cause, path=target / name, fix="Name another folder.")
        parent = next(filter(Path.exists, Path(os.path.realpath(path)).parents), target)
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise OutputError(
                f"{parent} is not a folder that can be written", path=path, fix="Choose another."
            )


def _replaced(folder: Path, new: list[str], marker: str, own: Collection[str]) -> list[str]:
    """The files of `folder` that mtsp wrote. Refuses if a `new` one would displace another."""
    present, listing = _files(folder), listed(folder)
    if listing is not None:
        ours = {marker, *listing}
    elif own:
        ours = {marker, *(n for n in present if any(fnmatchcase(n, pattern) for pattern in own))}
    else:
        ours = set(new)
    replaced = [name for name in present if name in ours]
    for name in map(Path, set(new).difference(replaced)):
        in_the_way = [name] if os.path.lexists(folder / name) else []
        in_the_way += [
            p for p in name.parents[:-1] if (folder / p).is_file() or (folder / p).is_symlink()
        ]
        if in_the_way:
            cause = "was not written by mtsp, and would be lost"
            raise OutputError(cause, path=folder / in_the_way[0], fix="Name another folder.")
    if marker == LISTING and listing is None and (others := sorted(set(present) - ours)):
        message = f"{folder} had no list of its own files, so all others stay, such as {others[0]}"
        warnings.warn(message, MtspWarning, stacklevel=2)
    return replaced


def _carry_over(previous: Path, target: Path) -> None:
    """Move what is left in `previous` into `target`. Nothing is deleted but emptied folders."""
    for entry in list(previous.iterdir()):
        if (target / entry.name).is_dir():
            _carry_over(entry, target / entry.name)
        else:
            entry.rename(target / entry.name)
    previous.rmdir()


def _swap(temporary: Path, target: Path, replaced: list[str]) -> None:
    if not target.exists():
        temporary.rename(target)
        return
    previous = _beside(target, "previous")
    shutil.copymode(target, temporary)
    target.rename(previous)
    try:
        temporary.rename(target)
    except OSError:
        previous.rename(target)
        raise
    for name in map(Path, replaced):
        (previous / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in name.parents[:-1]:
                (previous / parent).rmdir()
    _carry_over(previous, target)


@contextmanager
def replace_folder(
    path: StrPath, marker: str = LISTING, own: Collection[str] = ()
) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `path` if the block succeeds.

    Only what mtsp put there goes; all else stays. By default a listing records what that is, and
    a file that was edited since stops the write: use this for a folder of documents. A folder
    whose files have fixed names is instead known by its own file `marker`. What goes then is the
    files that match a pattern in `own`, or without any, those that are written again.
    """
    check_replaceable(path, marker)
    target = Path(os.path.realpath(path))
    with _writing(path), _temporary(target, Path.mkdir) as temporary:
        yield temporary
        if marker == LISTING:
            files = {name: checksum(temporary / name) for name in _files(temporary)}
            listing = {"format_version": _LISTING_VERSION, "files": files}
            (temporary / LISTING).write_text(json.dumps(listing, indent=0))
        for name in (new := _files(temporary)):
            _flush(temporary / name)
        # The work may have taken hours, in which the folder can have changed.
        check_replaceable(path, marker)
        replaced = _replaced(Path(path), new, marker, own)
        read = [name for name in replaced if guard.is_input(target / name)]
        guard.check(Path(path, n) for n in read if checksum(target / n) != checksum(temporary / n))
        with cancellation.uninterrupted():
            _swap(temporary, target, replaced)
