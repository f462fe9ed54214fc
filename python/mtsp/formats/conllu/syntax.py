"""The notation that CoNLL-U's reader and writer share."""

import re

COLUMNS = ("lemmas", "upos", "xpos", "morphology")
DEFAULT_FIELDS = "eid-etype-head-other"
TASKS_COMMENT = "mtsp::tasks"
PARAGRAPH_GAP = "\n\n"

ID_FIELDS = ("eid", "GRP")
TYPE_FIELDS = ("etype", "entity")
# These hold positions or a notation of their own, so they are no labels and stay as written.
RAW_FIELDS = ("other", "minspan", "MIN")
# GUM's `link` is the kind of anaphoric relation, and must not be taken for the linking task.
LABEL_OF_FIELD = {"link": "link_type", "type": "type_field", "coref": "coref_field"}

REFERENCE_KEYS = ("Bridge", "SplitAnte", "Split")
SALIENT_COMMENT = "meta::salientEntities"
REFERENCE = re.compile(r"([^<]+)<([^:]+)(:.*)?")

_UNESCAPED = {"s": " ", "t": "\t", "r": "\r", "n": "\n", "p": "|", "\\": "\\"}
_ESCAPED = {character: f"\\{letter}" for letter, character in _UNESCAPED.items()}


def unescape_spaces(value: str) -> str:
    """The white space that a `SpacesAfter` or `SpacesBefore` value stands for."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        return _UNESCAPED[code] if len(code) == 1 else chr(int(code[1:], 16))

    return re.sub(r"\\([strnp\\]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})", character, value)


def escape_spaces(gap: str) -> str:
    return re.sub(r"[\s|\\\0]", lambda m: _ESCAPED.get(m[0]) or f"\\u{ord(m[0]):04X}", gap)


def split_comment(line: str) -> tuple[str, str]:
    key, _, value = line[1:].partition("=")
    return key.strip(), value.strip()


def misc_value(misc: str, key: str) -> str | None:
    for item in misc.split("|"):
        name, _, value = item.partition("=")
        if name == key:
            return value
    return None
