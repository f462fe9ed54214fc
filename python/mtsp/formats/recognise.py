"""Tells a file's format from its first lines.

The signs are loose on purpose: a broken file must reach its own reader, which can say what is
wrong, and never pass for plain text.
"""

import re

from mtsp.formats.source import Source

_LINES = 200
_JSON = re.compile(r"""(?:\[\s*)?\{\s*(?:["'}]|$)|\[\s*\]?$""")
_CONLLU_COMMENT = re.compile(r"#\s*(?:newdoc\b|sent_id\s*=|global\.\w+\s*=|text\s*=)")
_CONLLU_ROW = re.compile(r"[0-9]+(?:[-.][0-9]+)?(?:\s+\S+){5}\s+(?:[0-9]+|_)(?:\s+\S+){3}")
_BEGIN = re.compile(r"#\s*begin document\b")
_BY_EXTENSION = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".conllu": "conllu",
}


def _is_conllu_row(line: str) -> bool:
    if line.count("\t") >= 7:
        return line.partition("\t")[0].isdecimal()
    return "_" in line.split() and bool(_CONLLU_ROW.fullmatch(line))


def recognise(source: Source) -> str:
    lines = [line[:2000] for line in source.head()[:_LINES]]
    if lines and _JSON.match(lines[0]):
        return "jsonl"
    if any(map(_BEGIN.match, lines)):
        return "conll2012"
    if any(_CONLLU_COMMENT.match(line) or _is_conllu_row(line) for line in lines):
        return "conllu"
    return _BY_EXTENSION.get(source.suffix, "text")
