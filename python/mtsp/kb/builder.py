"""Builds a knowledge base from folders, tables and dumps.

Of Wikipedia it reads redirects, anchor counts, bold names in the first paragraph, disambiguation
pages, the first sentence, infobox types, categories, outgoing links and official websites. Of
Wikidata it reads labels, aliases, descriptions, classes (P31), their parents (P279) and websites
(P856). Where Wikidata is the only source, the number of sitelinks stands in for link counts. A
class that a partial dump lacks keeps its Q number as its name.

A dump in parts can be given as a folder, without its index files. Pages are sorted on disk, beside
the output, and a killed build leaves a `.NAME.*.partial` folder there, which can be deleted. A JSON
array, and parquet that is compressed or piped, are held in memory while they are read.
"""

import glob
import os
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from mtsp import _core
from mtsp.atomic import StrPath, replace_folder
from mtsp.errors import ConfigError, KnowledgeBaseError, MtspWarning
from mtsp.kb import folder, records, table
from mtsp.kb.embeddings import Embeddings, learn, word2vec
from mtsp.kb.source import Source
from mtsp.kb.store import KnowledgeBase
from mtsp.textio import MEGABYTE, STDIN

_DUMP_BYTES_AT_ONCE = 8 << 20
_ROWS_AT_ONCE = 10_000


def build(
    sources: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    embeddings: bool | Embeddings = False,
    language: str | None = None,
    allow_truncated: bool = False,
    encoding: str | None = None,
    max_line_mb: float = 100,
    sort_memory_mb: float = 128,
    threads: int = 0,
    progress: Callable[[str, int], None] | None = None,
) -> KnowledgeBase:
    """Build a knowledge base in the folder `out`, and open it. A failure leaves `out` as it was.

    Args:
        sources: Tables of entities, Wikipedia and Wikidata dumps, folders of those, or folders
            with an `entities.tsv`. What several say of one id is merged, and where they
            differ the earliest wins. Dumps count as coming last.
        embeddings: Also learn vectors, which needs the extra `embeddings`.
        language: Of Wikidata's labels. By default the Wikipedia dump's, or else English.
        allow_truncated: Keep the whole records of a dump that stops early, with a warning.
        encoding: Of tables, where it is not recognised.
        max_line_mb: The longest line of a table.
        sort_memory_mb: What each sort holds before it spills to disk.
        threads: 0 means one for each core. The result does not depend on it.
        progress: Called with the current stage, and the bytes it has read since the last call.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ConfigError("no sources", fix="Name a table, a dump or a folder.")
    if not (0 <= threads <= 4096 and 0 < sort_memory_mb < 1e9 and 0 < max_line_mb < 1e9):
        fix = "Give 0 to 4096 threads, and sizes above 0."
        raise ConfigError("a number of threads or a size is out of range", fix=fix)
    options = Embeddings() if embeddings is True else embeddings
    if options:
        word2vec()
    report = progress or (lambda stage, size: None)
    template = Source(STDIN, encoding, int(max_line_mb * MEGABYTE), threads=threads)
    files = _plan(paths, Path(out), template, with_text=bool(options))
    roles = {role for role, _ in files}
    # A relative path means nothing once the working folder itself has been replaced.
    place = os.path.realpath(out)

    with replace_folder(out, _core.KB_MANIFEST, _stored_files(place)) as target:
        corpus = target / "text" / "tokens.txt"
        corpus.parent.mkdir()
        memory = int(sort_memory_mb * MEGABYTE)
        builder = _core.KnowledgeBaseBuilder(target, memory, threads, corpus if options else None)
        with closing(builder):
            for role, source in files:
                builder.start_source(source.name.encode(errors="replace").decode())
                advance = partial(report, f"reading {Path(source.name).name}")
                advance(0)
                if role == "wikipedia":
                    builder.start_wikipedia()
                elif role == "wikidata":
                    builder.start_wikidata(language, bool(roles & {"wikipedia", "entities.tsv"}))
                _add(builder, role, source, advance, allow_truncated)
            report("sorting and indexing", 0)
            summary = builder.finish()
        if options:
            learn(target, corpus, options, lambda stage: report(stage, 0))
        shutil.rmtree(corpus.parent)
    # A dump always has links to pages that do not exist.
    if summary["stray_example"] is not None and not roles & {"wikipedia", "wikidata"}:
        warnings.warn(
            f"left out {summary['stray_aliases']:,} aliases and {summary['stray_links']:,} links "
            f"whose id is no entity's, such as {summary['stray_example']!r}",
            MtspWarning,
            stacklevel=2,
        )
    return KnowledgeBase(place)


def _stored_files(folder: str) -> list[str]:
    """The files that the manifest of an earlier build lists, each at the start of a line."""
    try:
        lines = Path(folder, _core.KB_MANIFEST).read_text(errors="replace").splitlines()
    except OSError:
        return []
    whole = lines and lines[-1].startswith("checksum ")
    return [glob.escape(line.partition(" ")[0]) for line in lines[1:-1]] if whole else []


def _files(path: StrPath, with_text: bool) -> Iterator[tuple[str | None, StrPath]]:
    """The files that `path` stands for, each with the role that its name gives it, if any."""
    if path == STDIN or not Path(path).is_dir():
        yield None, path
    elif (Path(path) / _core.KB_MANIFEST).exists():
        fix = "Name the table, dump or folder that it was built from."
        raise KnowledgeBaseError("is a built knowledge base, not a source", path=path, fix=fix)
    elif folder.find(Path(path), "entities.tsv"):
        for name in [*folder.TABLES, *[folder.TEXT] * with_text]:
            if file := folder.find(Path(path), name):
                yield name, file
    else:
        # Hidden files and Office's lock files are not the user's data.
        files = [file for file in Path(path).iterdir() if not file.name.startswith((".", "~$"))]
        if not any(map(Path.is_file, files)):
            fix = "Name a folder with an entities.tsv, tables or dumps."
            raise KnowledgeBaseError("holds no files", path=path, fix=fix)
        yield from ((None, file) for file in sorted(files) if file.is_file())


def _plan(
    paths: list[StrPath], out: Path, template: Source, with_text: bool
) -> list[tuple[str, Source]]:
    """Every file with its role, so that a wrong path is refused before hours of work."""
    plan: dict[StrPath, tuple[str, Source]] = {}
    for path in paths:
        try:
            files = list(_files(path, with_text))
        except OSError as error:
            cause = f"cannot read: {error.strerror}"
            raise KnowledgeBaseError(cause, path=path, fix="Check the path.") from error
        for role, file in files:
            place = file if file == STDIN else Path(os.path.realpath(file))
            if isinstance(place, Path) and place.is_relative_to(os.path.realpath(out)):
                fix = "Move it, or choose another output."
                raise ConfigError(f"lies in {out}, which the build replaces", path=file, fix=fix)
            if place not in plan:
                source = replace(template, path=file, _started=[])
                plan[place] = role or source.kind(), source
    # Dumps come last, so that a fault in a table shows at once and its texts win. Wikidata is read
    # in the language of the Wikipedia dump, so it comes after that.
    return sorted(plan.values(), key=lambda file: (file[0] == "wikidata", file[0] == "wikipedia"))


def _add(
    builder: _core.KnowledgeBaseBuilder,
    role: str,
    source: Source,
    advance: Callable[[int], None],
    allow_truncated: bool,
) -> None:
    if role in ("wikipedia", "wikidata"):
        _add_dump(builder, source, advance, allow_truncated)
    elif role in folder.TABLES:
        folder.add_table(builder, source, role, advance)
    elif role == folder.TEXT:
        folder.add_text(builder, source, advance)
    else:
        found = (
            records.parquet_records(source)
            if role == "parquet"
            else records.text_records(source, table.is_header)
        )
        rows = table.rows(source, found)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            builder.add_entities(batch)


def _add_dump(
    builder: _core.KnowledgeBaseBuilder,
    source: Source,
    advance: Callable[[int], None],
    allow_truncated: bool,
) -> None:
    batch, cut_off = bytearray(), False
    # One batch is parsed while the next is decompressed.
    parsing: Future[None] | None = None
    with ThreadPoolExecutor(1) as parser, closing(source.chunks()) as chunks:
        try:
            for chunk in chunks:
                batch += chunk
                advance(len(chunk))
                if len(batch) >= _DUMP_BYTES_AT_ONCE:
                    if parsing:
                        parsing.result()
                    parsing = parser.submit(builder.add_dump, bytes(batch))
                    batch.clear()
        except KnowledgeBaseError as error:
            cut_off = isinstance(error.__cause__, EOFError)
            if not cut_off:
                raise
        if parsing:
            parsing.result()
    builder.add_dump(bytes(batch))
    line = builder.end_dump()
    if line is not None or cut_off:
        if not allow_truncated:
            fix = "Download it again, or keep the part that is there with --allow-truncated."
            raise source.refuse("the dump is truncated: it stops before its end", fix, line)
        message = f"{source.name} is truncated; only its whole records were read"
        warnings.warn(message, MtspWarning, stacklevel=2)
