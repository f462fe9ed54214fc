"""A folder of tab-separated entities, aliases and links, with text for embeddings."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from mtsp import _core
from mtsp.errors import KnowledgeBaseError
from mtsp.kb.records import HEADER_WITHIN
from mtsp.kb.source import Source
from mtsp.kb.table import warn_of_columns
from mtsp.textio import COMPRESSED_SUFFIXES, split_lines

TEXT = "anchored-text.jsonl"
# Each file's required columns, then its optional ones.
TABLES = {
    "entities.tsv": (
        ["id"],
        ["name", "wikidata", "inlinks", "types", "parent_types", "websites", "description"],
    ),
    "aliases.tsv": (["alias", "id"], ["count"]),
    "links.tsv": (["id", "targets"], []),
}
# A whole cell in quotes, with the quotes inside it doubled. The literal comes first for speed.
_QUOTED = re.compile(r'"(?<![^\t\n]")((?:[^"\t]|"")*+)"(?![^\t\n])')


def find(folder: Path, name: str) -> Path | None:
    """The file `name`, plain or compressed, in any letter case."""
    names = [name + suffix for suffix in ("", *COMPRESSED_SUFFIXES)]
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        cause = f"holds both {found[0].name} and {found[1].name}"
        raise KnowledgeBaseError(cause, path=folder, fix="Keep one of them.")
    return found[0] if found else None


def _unquoted(source: Source, text: str, line: int, always: bool) -> str:
    """Undo the quoting that a spreadsheet or a data frame adds, although the format has none.

    Unless the writer `always` quotes, `"Heroes"` is a title, since it holds nothing to protect.
    """

    def content(cell: re.Match[str]) -> str:
        if "\n" in cell[1]:
            fix = "Keep each row on one line."
            number = line + text.count("\n", 0, cell.start())
            raise source.refuse("a value in quotes holds a line break", fix, number)
        return cell[1].replace('""', '"') if always or '"' in cell[1] or not cell[1] else cell[0]

    return _QUOTED.sub(content, text)


def add_table(
    builder: _core.KnowledgeBaseBuilder, source: Source, name: str, advance: Callable[[int], None]
) -> None:
    """Read the file that has the role `name`."""
    required, optional = TABLES[name]
    header: list[str] = []
    line, quoted = 1, False
    for block in source.blocks():
        lines = split_lines(block)
        while not header and lines and line <= HEADER_WITHIN:
            quoted = lines[0].startswith('"')
            titles = [title.strip(' "').lower() for title in lines.pop(0).rstrip().split("\t")]
            header, line = titles if set(required) <= set(titles) else [], line + 1
        if not header and lines:
            break
        if repeated := [title for title in required + optional if header.count(title) > 1]:
            raise source.refuse(f"two columns are titled {repeated[0]}", "Keep one of them.")
        text = _unquoted(source, "\n".join(lines), line, quoted)
        builder.add_rows(name.removesuffix(".tsv"), header, text, line)
        line += len(lines)
        advance(len(block))
    if not header:
        fix = "Start the file with its columns' titles, separated by tabs."
        raise source.refuse(f"no header with {' and '.join(required)}", fix, 1)
    if ignored := [title for title in header if title not in required + optional]:
        warn_of_columns(source, ignored, required + optional)


def add_text(
    builder: _core.KnowledgeBaseBuilder, source: Source, advance: Callable[[int], None]
) -> None:
    """Read pages whose paragraphs have `[[id|anchor]]` links."""
    for line, text in enumerate(source.lines(), 1):
        if not text.strip():
            continue
        try:
            page = json.loads(text)
            if not isinstance(page["paragraphs"], list):
                raise TypeError
            builder.add_text(page["title"], "\n".join(page["paragraphs"]))
        except (ValueError, KeyError, TypeError, RecursionError):
            fix = 'Write {"title": "id", "paragraphs": ["text", ...]} on each line.'
            raise source.refuse("not a page of text", fix, line) from None
        advance(len(text))
