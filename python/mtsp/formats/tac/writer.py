"""Writes the layout of 2015, and the texts into a folder beside it."""

import os
from collections.abc import Hashable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from mtsp import cancellation, guard
from mtsp.atomic import replace_file, replace_folder
from mtsp.document import Document, Mention
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.errors import OutputError
from mtsp.formats import build, standoff
from mtsp.formats.folder import Folder, escape
from mtsp.formats.losses import Losses, unheld
from mtsp.formats.source import split_name
from mtsp.formats.tac.reader import SOURCES_SUFFIX, UNTYPED
from mtsp.textio import StrPath

_HELD = frozenset((COREF, TYPE, LINK, "text", "entity", "kind"))
_KINDS = {"NAM": "NAM", "NOM": "NOM", "PRO": "PRO", "PROP": "NAM", "PRON": "PRO"}
_RESERVED = r"[\s%\0]"


def _kinds(document: Document) -> list[str]:
    """Whether each mention is a name, a nominal or a pronoun: as it was read, or by its words."""
    from mtsp.document.phrases import Grammar, Kind

    grammar = Grammar(document)
    names = {Kind.NAME: "NAM", Kind.PRONOUN: "PRO"}
    return [
        _KINDS.get(str(mention.extra.get("kind"))) or names.get(grammar.phrase(mention).kind, "NOM")
        for mention in document.mentions
    ]


class _Run:
    """Mention ids and NIL ids hold through the whole file."""

    def __init__(self) -> None:
        self.mentions = 0
        self.nils: dict[Hashable, str] = {}

    def _link(self, mention: Mention, cluster: Hashable) -> str:
        if mention.link:
            return escape(mention.link, rf"{_RESERVED}|^N(?=IL[-_]?[0-9]*$)")
        return self.nils.setdefault(mention.entity or cluster, f"NIL{len(self.nils) + 1:05d}")

    def lines(self, document: Document, losses: Losses) -> str:
        if not all(mention.text.strip() for mention in document.mentions):
            losses.update(["mentions of white space"])
            document = replace(document, mentions=[m for m in document.mentions if m.text.strip()])
        mentions, lines = document.mentions, []
        id, clusters = escape(document.id or " ", _RESERVED), build.cluster_numbers(mentions)
        links = [self._link(m, (id, c)) for m, c in zip(mentions, clusters, strict=True)]
        for mention, link, kind in zip(mentions, links, _kinds(document), strict=True):
            self.mentions += 1
            first, last = document.word_starts[mention.start], document.word_ends[mention.end - 1]
            cells = (
                "mtsp",
                f"M{self.mentions}",
                " ".join(document.text[first:last].split()),
                f"{id}:{first}-{last - 1}",
                link,
                escape(mention.type, rf"{_RESERVED}|^-$") if mention.type else UNTYPED,
                kind,
                f"{mention.confidence.get(LINK, 1.0):.6f}".rstrip("0").ljust(3, "0"),
            )
            lines.append("\t".join(cells) + "\n")
        pairs = set(zip(clusters, links, strict=True))
        if COREF in document.tasks and not len(pairs) == len(set(clusters)) == len(set(links)):
            losses.update(["clusters that differ from their links"])
        linked_only = all(mention.confidence.keys() <= {LINK} for mention in mentions)
        held = _HELD | {"confidence"} if linked_only else _HELD
        losses.update([standoff.TOKENS, *unheld(document, held)])
        return "".join(lines)


def write(documents: Iterable[Document], path: StrPath, losses: Losses) -> None:
    if Path(path).stem != split_name(path)[0]:
        raise OutputError("a TAC file is not written compressed", path=path, fix="Use .tab.")
    texts, run = Path(path).with_suffix(SOURCES_SUFFIX), _Run()
    with (
        cancellation.terminable(),
        ExitStack() as ending,
        replace_file(path) as table,
        replace_folder(texts) as temporary,
    ):
        folder = Folder(temporary, texts)
        with table.open("wb") as file:
            for document in documents:
                folder.add(document.id, ".txt", document.text)
                file.write(run.lines(document, losses).encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        # The texts are replaced first, so nothing may stop the table from following them.
        guard.check([path])
        ending.enter_context(cancellation.uninterrupted())
