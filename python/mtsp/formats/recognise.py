"""Tells a file's format from its first lines.

The signs are loose on purpose: a broken file must reach its own reader, which can say what is
wrong, and never pass for plain text.
"""

import re

from mtsp.formats.registry import DOCUMENT_EXTENSIONS, EXTENSIONS
from mtsp.formats.rows.delimited import is_table
from mtsp.formats.source import Source

_JSON = re.compile(r"""(?:\[\s*)?\{\s*(?:["'}]|$)|\[\s*\]?$""")
_CONLLU_ROW = r"[0-9]+(?:[-.][0-9]+)?"
# In the order in which they are tried, each against the start of every line.
_SIGNS = {
    "webanno": r"#FORMAT=WebAnno|#T_(?:SP|CH|RL)=",
    "conll2012": r"#\s*begin document\b",
    "conllu": r"#\s*(?:newdoc\b|sent_id\s*=|global\.\w+\s*=|text\s*=)"
    rf"|{_CONLLU_ROW}(?:\t[^\t]*){{5}}\t(?:[0-9]+|_)(?:\t[^\t]*){{1,4}}$"
    rf"|(?=.*\s_(?:\s|$)){_CONLLU_ROW}(?:\s+\S+){{5}}\s+(?:[0-9]+|_)(?:\s+\S+){{3}}$",
    "litbank": r"MENTION\s+T[0-9]+(?:\s+[0-9]+){4}\s",
    "brat": r"T[0-9]+\t\S+ [0-9]+ [0-9]+",
    "tac": r"\S+\t\S+\t[^\t]*\t\S+:[0-9]+-[0-9]+\t"
    r"|\S+\t[0-9]+\t[0-9]+(?:\t\S+\t[0-9.]+\t\S+)+$",
}
# A row of any of those formats, even with spaces for its tabs.
_ROW = re.compile(
    r"[^\t]*\t|.*\s[-_*](?:\s|$)(?:.*\s[-_*](?:\s|$)|$)|.*\s\(?[0-9]+\)$|.*[\s|]\([0-9]+$"
    r"|(?:MENTION|COREF)\s+T[0-9]|[0-9]+(?:-[0-9]+\s+[0-9]+-|(?:\s+\S+){9}$)"
)
_MARKUP = {
    "ace": r"<(?:!DOCTYPE\s+)?source_file\b",
    "tac-queries": r"<kbpentlink\b",
    "sgml": r"<(?:DOC|doc)(?:>|\s+id=)",
}
_TAC_ROW = re.compile(
    r"^\S+\s+\S+\s+(?:PER|ORG|GPE|LOC|FAC)\b|[^\s:]:[0-9]+-[0-9]+[\t ,;\x22]|\sNIL[0-9]+\b"
)


_HTML = re.compile(r"(?is)(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*<(?:!doctype\s+html|html)\b")
_TABLES = (".csv", ".tsv", ".tab")


def _is_prose(lines: list[str], suffix: str) -> bool:
    """Whether a file's signs of a format are only quoted in it, or there by chance."""
    if suffix in (*EXTENSIONS, *_TABLES):
        return False
    rows = [bool(_ROW.match(line)) for line in lines if not line.startswith("#")]
    return not (rows[0] or 2 * sum(rows) > len(rows)) if rows else suffix in (".txt", ".text")


def recognise(source: Source) -> str:
    if source.suffix in DOCUMENT_EXTENSIONS:
        return DOCUMENT_EXTENSIONS[source.suffix]
    lines = [line[:2000] for line in source.head()[:200]]
    if not lines and source.suffix not in (".csv", ".tsv"):
        return "tac" if source.suffix == ".tab" else EXTENSIONS.get(source.suffix, "text")
    if not lines:
        return "csv"
    if _JSON.match(lines[0]):
        return "jsonl"
    if not lines[0].startswith("#") and is_table(lines, source.columns):
        return "csv"
    if lines[0].startswith("<"):
        top = "\n".join(lines[:10])
        if _HTML.match(top):
            return "html"
        for name, sign in _MARKUP.items():
            if re.search(sign, top):
                if name == "tac-queries":
                    cause = "holds TAC's queries, which are read with their links"
                    raise source.error(None, cause, "Give the .tab file of the same name.")
                return name
    for name, sign in _SIGNS.items():
        if any(map(re.compile(sign).match, lines)) and not _is_prose(lines, source.suffix):
            return name
    if source.suffix in (".tab", ".tsv") and any(map(_TAC_ROW.search, lines[:3])):
        return "tac"
    return "csv" if source.suffix in _TABLES else EXTENSIONS.get(source.suffix, "text")
