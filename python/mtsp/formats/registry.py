"""The formats by name. Each one's module is imported when it is first used."""

from importlib import import_module
from typing import Any, NamedTuple

from mtsp.errors import ConfigError


class Format(NamedTuple):
    module: str
    reader: str | None
    """A function of `module`, or `other_module.function`."""
    writer: str | None
    extensions: tuple[str, ...]
    """Those that choose the format for an output."""
    by_path: bool = False
    """Whether the writer makes several files, and so takes a path and no open file."""


FORMATS = {
    "jsonl": Format("jsonl", "read", "write", (".jsonl", ".ndjson", ".json")),
    "conllu": Format("conllu", "read", "write", (".conllu",)),
    "conll2012": Format("conll2012", "read", "write", (".conll", ".conll2012", ".gold_conll")),
    "jsonlines": Format("neural", "read", "write", (".jsonlines",)),
    "brat": Format("brat", "read", "write", (".brat",), by_path=True),
    "litbank": Format("litbank", "read", None, ()),
    "tac": Format("tac", "read", "write", (".tab",), by_path=True),
    "webanno": Format("webanno", "read", "write", (".webanno",), by_path=True),
    "ace": Format("ace", "read", None, ()),
    "sgml": Format("markup", "read", None, ()),
    "parquet": Format("tables", "rows.read_parquet", "write_parquet", (".parquet",)),
    "csv": Format("tables", "rows.read_delimited", "write_csv", (".csv",)),
    "excel": Format("rows", "read_workbook", None, ()),
    "html": Format("page", "prose.read_html", "write", (".html", ".htm")),
    "markdown": Format("prose", "read_markdown", None, ()),
    "text": Format("plain", "read", None, ()),
}
EXTENSIONS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json", ".jsonlines"), "jsonl"),
    **dict.fromkeys((".conll", ".conll2012", ".gold_conll"), "conll2012"),
    ".conllu": "conllu",
    ".ann": "brat",
}
"""The format of an input whose content shows none."""
DOCUMENT_EXTENSIONS = {
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mdx"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
}
"""The format of an input whose content may be anything."""
READABLE = tuple(name for name, format in FORMATS.items() if format.reader)
WRITABLE = tuple(name for name, format in FORMATS.items() if format.writer)


def _load(name: str, function: str | None) -> Any:
    module, _, function = (function or "").rpartition(".")
    return getattr(import_module(f"mtsp.formats.{module or FORMATS[name].module}"), function)


def reader(name: str) -> Any:
    if name not in READABLE:
        raise ConfigError(f"cannot read the format {name!r}", fix=f"Use {', '.join(READABLE)}.")
    return _load(name, FORMATS[name].reader)


def writer(name: str) -> Any:
    if name not in WRITABLE:
        raise ConfigError(f"cannot write the format {name!r}", fix=f"Use {', '.join(WRITABLE)}.")
    return _load(name, FORMATS[name].writer)
