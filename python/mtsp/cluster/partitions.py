"""Prediction over many files: one partition for each, written by whoever analysed it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from mtsp import formats
from mtsp.atomic import StrPath, checksum
from mtsp.cluster import drafts
from mtsp.cluster.connection import Cluster, connect
from mtsp.cluster.ledger import Ledger, Receipt
from mtsp.cluster.sharing import Sharing
from mtsp.cluster.tasks import release
from mtsp.cluster.workers import Workers
from mtsp.errors import InputError, OutputError
from mtsp.formats import registry
from mtsp.formats.files import RUN, UNFINISHED, File, expand
from mtsp.formats.reading import Parse, check_options, read_files, report_ignored, results
from mtsp.formats.source import Companions, split_name
from mtsp.model.model import Model
from mtsp.textio import COMPRESSED_SUFFIXES, STDIN

_NAME_BYTES = 150
_SHARED_BYTES = 100_000
"""A smaller file is not worth sharing among workers."""
_SHARING_GAIN = 6
"""About the most workers that one process can keep supplied with a file's records."""


class Totals(NamedTuple):
    """How far a run has come."""

    files: int
    done: int = 0
    reused: int = 0
    """Those of `done` that an earlier run had finished."""
    documents: int = 0
    tokens: int = 0


class _Partition(NamedTuple):
    file: File
    name: str
    tag: str
    """In its NIL ids, and in those of no other partition."""


@dataclass(frozen=True)
class _Job:
    model: Model
    options: dict[str, Any]
    reading: dict[str, Any]
    skips: bool
    format: str
    ledger: Ledger
    threads: int


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def is_partitioned(
    sources: Sequence[StrPath], out: str, format: str | None, clustered: bool
) -> bool:
    """Whether the command line's `--out` names a folder of partitions, and not one file."""
    if out == STDIN:
        return False
    folder = out.endswith(("/", os.sep)) or (clustered and Path(out).is_dir())
    bare = format is None and not split_name(out)[1]
    if not bare and registry.FORMATS[formats.output_format(out, format)].by_path:
        return False
    if folder or Path(out, RUN).is_file():
        return True
    return clustered and (bare or len(expand(sources)[0]) > 1)


def _layout(out: Path, format: str | None) -> tuple[str, str]:
    """The partitions' format and their extension."""
    format = formats.output_format(out, format or (None if split_name(out)[1] else "jsonl"))
    if registry.FORMATS[format].by_path:
        raise OutputError(f"{format} cannot be written in partitions", fix="Use jsonl.")
    packing = out.suffix.lower() if out.suffix.lower() in COMPRESSED_SUFFIXES else ""
    return format, registry.FORMATS[format].extensions[0] + packing


def _plan(files: Iterable[File], extension: str) -> list[_Partition]:
    """Each partition is named after its input, so that further inputs do not disturb it."""
    partitions, stems, tags = [], set[str](), set[str]()
    for file in files:
        stem = (file.id or split_name(file.path)[0]).replace("/", "-").lstrip(".") or "part"
        stem = base = stem.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
        while stem.casefold() in stems or (tag := _digest(stem)[:10]) in tags:
            stem = f"{base}-{_digest(stem, file.path)[:8]}"
        stems.add(stem.casefold())
        tags.add(tag)
        partitions.append(_Partition(file, stem + extension, tag))
    return partitions


def _files(sources: Sequence[StrPath], out: Path) -> tuple[list[File], StrPath | None]:
    """As `expand`, with paths that hold on any worker, each once, and none of the output."""
    found, links = expand(sources)
    named = [Path(os.path.realpath(source)) for source in sources]
    # Only an output that merely lies in a folder of inputs is no input itself.
    enclosed = any(map(out.is_relative_to, named)) and not any(p.is_relative_to(out) for p in named)
    files: dict[Path, File] = {}
    for file in found:
        path, real = Path(file.path).absolute(), Path(os.path.realpath(file.path))
        if file.path != STDIN and real.is_relative_to(out):
            if enclosed and (file.problem == UNFINISHED or not path.is_symlink()):
                continue
            raise OutputError(f"holds the input {file.path}", path=out, fix="Name another folder.")
        if file.path != STDIN and (file.problem or not os.path.exists(path)):  # noqa: PTH110
            raise file.error()
        if file.path == STDIN or not path.is_file():
            cause = "a stream cannot be read into partitions"
            raise InputError(cause, path=file.path, fix="Name files, or write a single file.")
        files.setdefault(real, file._replace(path=path))
    if not files:
        raise InputError("there are no input files outside the output's folder", path=out)
    return list(files.values()), links


def _complete(
    job: _Job, partition: _Partition, workers: Workers | None = None
) -> tuple[_Partition, Receipt, bool]:
    """Write a partition, unless it is up to date; the last value says that it was.

    With `workers`, they share the file, and this process only cuts it and joins their results.
    """
    (file, name, tag), ledger = partition, job.ledger
    key = _digest(ledger.run, file, tag)
    ledger.check()
    if (receipt := ledger.finished(name, key)) is not None:
        return partition, receipt, True

    # Taken first, so that a change while the file is read shows next time.
    inputs = {str(file.path): checksum(file.path)}
    reading, errors, ignored, sizes = dict(job.reading), list[InputError](), list[str](), []
    companions = Companions(reading.pop("texts", None), reading.pop("links", None))
    on_error = errors.append if job.skips else None

    if (prefix := job.options.get("nil_prefix", "NIL")) is not None:
        prefix += f"{tag}-"
    options: dict[str, Any] = job.options | {"threads": job.threads, "nil_prefix": prefix}
    parse: Parse[Any] = Sharing(workers, job.model, options, job.format) if workers else results
    read = read_files(parse, [file], companions, ignored, on_error=on_error, **reading)

    def counted(predictions: Iterable[Any]) -> Iterator[Any]:
        for own in predictions:
            sizes.append(own.tokens if workers else len(own.words))
            yield own
        ledger.check()  # A task can outlive its run, and must not overwrite a later run's work.

    ledger.start(name)
    output, path = None, ledger.folder / name
    if (first := next(read, None)) is not None:
        if workers:
            drafts.write(counted(chain([first], read)), path, job.format, prefix)
        else:
            predictions = job.model.predict(chain([first], read), **options)
            formats.write(counted(predictions), path, format=job.format)
        output = checksum(path)
    inputs = {str(path): checksum(path) for path in companions.paths} | inputs
    skipped = [str(error) for error in errors]
    receipt = Receipt(key, inputs, output, len(sizes), sum(sizes), skipped, bool(ignored))
    ledger.record(name, receipt)
    return partition, receipt, False


def _spread(
    job: _Job, partitions: Sequence[_Partition], workers: Workers
) -> Iterator[tuple[_Partition, Receipt, bool]]:
    """A worker for each file, and all of them for one that is far over a worker's share."""
    sizes = {own: Path(own.file.path).stat().st_size for own in partitions}
    share = sum(sizes.values()) / min(max(len(workers.threads()), 2), _SHARING_GAIN)
    most = max(1.5 * share, _SHARED_BYTES)
    small = [own for own in partitions if sizes[own] <= most]
    yield from workers.map(_complete, small, job, ordered=False) if small else ()
    yield from (_complete(job, own, workers) for own in partitions if sizes[own] > most)


def predict_files(
    model: Model,
    sources: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    cluster: "Cluster | None" = None,
    format: str | None = None,
    reading: dict[str, Any] | None = None,
    on_error: Callable[[InputError], None] | None = None,
    progress: Callable[[Totals], None] | None = None,
    threads: int = 0,
    **options: Any,
) -> Totals:
    """Analyse files and folders into the folder `out`, with one partition for each file.

    The partitions are in `format`, or else that of the folder's extension, or else JSON Lines.
    A later call redoes only those whose input, model or options have changed, and removes those
    of inputs that it is not given. The result is the same with and without a `cluster`.
    `reading` holds `mtsp.read`'s `format`, `encoding`, `limits`, `texts` and `links`; `on_error`
    is as there. The other options are those of `Model.predict`.
    """
    model.predict([], threads=threads, **options)  # Refuses bad options before a cluster starts.
    format, extension = _layout(Path(out), format)
    out, reading = Path(out).resolve(), dict(reading or {})
    check_options(reading.get("format"), reading.get("texts"))
    files, links = _files([sources] if isinstance(sources, str | os.PathLike) else [*sources], out)
    for name, path in (("texts", reading.get("texts")), ("links", reading.get("links") or links)):
        reading[name] = path and Path(path).absolute()
    reading["limits"] = reading.get("limits") or formats.Limits()
    # An option that is spelled out at its default is the same as one that is left out.
    given = {name: value for name, value in (options | reading).items() if value}
    kb, skips = None if model.kb is None else model.kb.checksum, on_error is not None
    ledger = Ledger(out, _digest(release(), model.checksum, kb, given, skips, format))
    job = _Job(model, options, reading, skips, format, ledger, threads if cluster is None else 1)
    partitions, paths = _plan(files, extension), {str(file.path) for file in files}

    totals, ignored = Totals(len(partitions)), []
    with ExitStack() as stack:
        finished: Iterator[tuple[_Partition, Receipt, bool]]
        if cluster is None:
            finished = (_complete(job, partition) for partition in partitions)
        else:
            workers = stack.enter_context(connect(cluster, threads))
            finished = _spread(job, partitions, workers)
        ledger.begin([partition.name for partition in partitions])
        for (file, _, _), receipt, reused in finished:
            if shared := paths.intersection(receipt.inputs) - {str(file.path)}:
                raise InputError(
                    f"needs {min(shared)}, which is also an input and would be analysed twice",
                    path=file.path,
                    fix="Name the files of annotations, and not their folder.",
                )
            if on_error is not None:
                for message in receipt.skipped:
                    on_error(InputError(message))
            ignored += [str(file.path)] * receipt.foreign
            gained = (0, 1, reused, receipt.documents, receipt.tokens)
            totals = Totals(*map(sum, zip(totals, gained, strict=True)))
            if progress is not None:
                progress(totals)
    report_ignored(sorted(ignored), len(files), on_error)
    ledger.end({partition.name for partition in partitions})
    return totals
