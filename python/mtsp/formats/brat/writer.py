"""Writes a folder that brat opens: each document's two files, and their configuration."""

import re
from collections.abc import Iterable

from mtsp.atomic import replace_folder
from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.formats import standoff
from mtsp.formats.brat.reader import (
    CONFIGURATION,
    REFERENCES,
    RESOURCE,
    TASKS_COMMENT,
    UNTYPED,
    link_of,
)
from mtsp.formats.folder import Folder, escape
from mtsp.formats.losses import Losses, unheld
from mtsp.textio import StrPath

_HELD = frozenset((COREF, TYPE, LINK, "text", "parts", "labels", REFERENCES))
_REFERENCE = re.compile(r"[^\s\0]+")
_LINE = re.compile(r"\S(?:[^\n\r]*\S)?")


def _name(value: str) -> str:
    return escape(value, r"[^\w-]")


def _references(mention: Mention) -> list[str]:
    """The normalisations that the mention was read with, while its link is one of them."""
    match mention.extra.get(REFERENCES):
        case list(kept) if all(isinstance(own, str) and _REFERENCE.fullmatch(own) for own in kept):
            if mention.link and mention.link in map(link_of, kept):
                return kept
    return [f"{RESOURCE}:" + escape(mention.link, r"[\s%\0]")] if mention.link else []


class _Collection:
    def __init__(self) -> None:
        self.tasks: set[str] = set()
        self.types = {UNTYPED}
        self.attributes: dict[str, set[str]] = {}

    def annotations(self, document: Document) -> str:
        self.tasks |= document.tasks
        lines, clusters, links = [], dict[int, list[str]](), 0
        text, starts, ends = document.text, document.word_starts, document.word_ends
        for number, mention in enumerate(document.mentions, 1):
            # A span of brat's lies on one line, so a line break makes two fragments.
            pieces = [
                piece
                for start, end in mention.parts or [(mention.start, mention.end)]
                for piece in _LINE.finditer(text, starts[start], ends[end - 1])
            ]
            if not pieces:
                continue
            label = _name(mention.type) if mention.type else UNTYPED
            self.types.add(label)
            offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
            lines.append(f"T{number}\t{label} {offsets}\t{' '.join(p[0] for p in pieces)}")
            for reference in _references(mention):
                links += 1
                lines.append(
                    f"N{links}\tReference T{number} {reference}\t{reference.split(':', 1)[-1]}"
                )
            for task, value in filter(all, mention.labels.items()):
                self.attributes.setdefault(_name(task), set()).add(_name(value))
                lines.append(f"A{len(lines)}\t{_name(task)} T{number} {_name(value)}")
            if mention.cluster is not None:
                clusters.setdefault(mention.cluster, []).append(f"T{number}")
        lines += [f"*\tCoreference {' '.join(ids)}" for ids in clusters.values() if len(ids) > 1]
        return "".join(f"{line}\n" for line in lines)

    def configuration(self) -> str:
        lines = [
            f"{TASKS_COMMENT} {' '.join(sorted(self.tasks & {COREF, LINK}))}",
            "[entities]",
            *sorted(self.types),
            "[relations]",
            "Coreference\tArg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive",
            "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
            "[events]",
            "[attributes]",
            *(
                f"{k}\tArg:<ENTITY>, Value:{'|'.join(sorted(v))}"
                for k, v in self.attributes.items()
            ),
        ]
        return "".join(f"{line}\n" for line in lines)


def write(documents: Iterable[Document], path: StrPath, losses: Losses) -> None:
    collection = _Collection()
    with replace_folder(path) as temporary:
        folder = Folder(temporary, path)
        for document in documents:
            folder.add(document.id, ".txt", document.text)
            folder.add(document.id, ".ann", collection.annotations(document))
            losses.update([standoff.TOKENS, *unheld(document, _HELD)])
        (temporary / CONFIGURATION).write_bytes(collection.configuration().encode())
