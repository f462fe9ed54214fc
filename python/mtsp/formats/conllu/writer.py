"""Writes CoNLL-U, giving back whatever the reader kept."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import IO, Any

from mtsp.document import Document
from mtsp.document.heads import tree_head
from mtsp.document.model import COREF, LINK, TYPE
from mtsp.formats import brackets, build
from mtsp.formats.conllu import syntax
from mtsp.formats.conllu.reader import sort_special
from mtsp.formats.folder import escape
from mtsp.formats.jsonvalues import is_list_of
from mtsp.formats.losses import LAYERS, Losses, unheld

_HELD = frozenset(
    (*LAYERS, *syntax.RAW_FIELDS, COREF, TYPE, LINK, "text", "head", "parts", "labels")
) - {"quotations"} | {"conllu", "genre", "empty_nodes", "empty_head"}
_RESERVED = r"[-%(),|=\s\0]"
_BREAK = re.compile(r"[\t\n\r\0]")
_PLAIN_ID = re.compile(r"[^-()|\[\],<:\s]+")
_DECLARED = re.compile(r"[^-\s\0]+(?:-[^-\s\0]+)*")
_COMMENTS = re.compile(r"(?:#[^\n\r\0]*+\n?)*+")
_NEWDOC = re.compile(r"^#[ \t]*newdoc\b", re.MULTILINE)
_ROW = re.compile(r"[^\t\n\r\0]++(?:\t[^\t\n\r\0]++){9}(?<! )")
_FIELD_OF_LABEL = {label: name for name, label in syntax.LABEL_OF_FIELD.items()}
_OWN_FIELDS = (*syntax.ID_FIELDS, *syntax.TYPE_FIELDS, *syntax.RAW_FIELDS, "head", "identity")
_STALE = "references to entities that are gone or merged (Bridge, SplitAnte, salientEntities)"


def write(documents: Iterable[Document], file: IO[bytes], losses: Losses) -> None:
    for number, document in enumerate(documents, 1):
        writer = _Writer(document, number)
        file.write(writer.text().encode(errors="replace"))
        losses.update(dict.fromkeys([*unheld(document, _HELD), *sorted(writer.lost)], 1))


def _escape(value: str) -> str:
    return escape(value, _RESERVED)


def _one_line(value: object) -> str:
    return _BREAK.sub(" ", str(value)).strip()


def _fits(kept: Any, document: Document) -> bool:
    """Whether what the reader kept, which a user may have edited, still suits the tokens."""
    size = len(document.words)
    sizes = {"deps": size, "misc": size, "comments": len(document.sentence_starts) + 1}
    return (
        type(kept) is dict
        and all(is_list_of(kept.get(key), str) and len(kept[key]) == n for key, n in sizes.items())
        and type(kept.get("fields", 0)) in (str, type(None))
        and all(is_list_of(kept.get(key), list) for key in ("rows", "anchors"))
        and all(list(map(type, anchor)) == [int, str, int, int] for anchor in kept["anchors"])
        and all(list(map(type, row)) == [int, str] and 0 <= row[0] <= size for row in kept["rows"])
        and _DECLARED.fullmatch(kept["fields"] or "eid") is not None
        and all(map(_COMMENTS.fullmatch, kept["comments"]))
        and not any(map(_NEWDOC.search, kept["comments"][1:]))
        and all(_ROW.fullmatch(row) for _, row in kept["rows"])
        and not sort_special([(0, 0, t, row.split("\t")) for t, row in kept["rows"]], document)[2]
    )


class _Writer:
    def __init__(self, document: Document, number: int) -> None:
        self.document, self.lost = document, set[str]()
        self.mentions = [*document.mentions, *document.zeros]
        kept = document.extra.get("conllu")
        if kept is not None and not _fits(kept, document):
            self.lost.add("comments, DEPS and MISC that no longer fit the tokens")
            kept = None
        self.kept: dict[str, Any] = kept or self._fresh()
        self.fields = self._fields()
        self.ids = self._ids(number)
        self.own_ids = {
            id for m, id in zip(self.mentions, self.ids, strict=True) if m.extra.get("eid") == id
        }
        at = {(m.start, m.end): id for m, id in zip(self.mentions, self.ids, strict=True)}
        self.anchors = {(t, id): at.get((start, end)) for t, id, start, end in self.kept["anchors"]}

    def _fresh(self) -> dict[str, Any]:
        """What the reader would have kept, for a document that came from another format."""
        document = self.document
        text, starts, ends = document.text, document.word_starts, document.word_ends
        size, paragraphs = len(starts), set(document.paragraph_starts or ())
        if not paragraphs <= set(document.sentence_starts):
            self.lost.add("paragraph breaks inside sentences")
            paragraphs &= set(document.sentence_starts)
        misc = []
        for token, (end, following) in enumerate(zip(ends, [*starts[1:], len(text)], strict=False)):
            usual = syntax.PARAGRAPH_GAP if token + 1 in paragraphs else " " * (token + 1 < size)
            gap = text[end:following]
            if gap == usual:
                misc.append("_")
            elif not gap and usual == " ":
                misc.append("SpaceAfter=No")
            else:
                misc.append(f"SpacesAfter={syntax.escape_spaces(gap)}")
        if size and starts[0]:
            lead = f"SpacesBefore={syntax.escape_spaces(text[: starts[0]])}"
            misc[0] = lead if misc[0] == "_" else f"{misc[0]}|{lead}"
        if [text[a:b] for a, b in zip(starts, ends, strict=True)] != document.words:
            self.lost.add("the text's spelling where it is not the tokens'")
        comments = []
        for index, (start, end) in enumerate(build.sentence_ranges(document)):
            lines = ["# newpar"] if start in paragraphs else []
            lines.append(f"# sent_id = {'_'.join(document.id.split())}-{index + 1}")
            for key, layer in (("speaker", document.speakers), ("addressee", document.addressees)):
                if layer and layer[index]:
                    lines.append(f"# {key} = {_one_line(layer[index])}")
            lines.append(f"# text = {' '.join(text[starts[start] : ends[end - 1]].split())}")
            comments.append("\n".join(lines))
        comments.append("")
        if "genre" in document.extra:
            comments[0] = f"# meta::genre = {_one_line(document.extra['genre'])}\n{comments[0]}"
        kept = {"comments": comments, "deps": ["_"] * size, "misc": misc}
        return kept | {"fields": None, "rows": [], "anchors": []}

    def _fields(self) -> list[str]:
        document, declared = self.document, self.kept["fields"]
        headed = any(m.head is not None or "empty_head" in m.extra for m in self.mentions)
        if declared:
            fields = declared.split("-")
        else:
            # Other tools refuse an empty head, and without a tree there is none to give.
            fields = ["eid", "etype", *(["head", "other"] if headed or document.governors else [])]
        linked = LINK in document.tasks or any(m.link for m in self.mentions)
        labels = sorted({label for mention in self.mentions for label in mention.labels})
        unfit = {x for x in labels if x in _OWN_FIELDS or not _PLAIN_ID.fullmatch(x)}
        self.lost.update(f"the label {label!r}" for label in unfit)
        wanted = [_FIELD_OF_LABEL.get(label, label) for label in labels if label not in unfit]
        wanted += [key for key in syntax.RAW_FIELDS if any(key in m.extra for m in self.mentions)]
        wanted += ["head"] * headed + ["identity"] * linked
        if not set(fields) & set(syntax.TYPE_FIELDS) and any(m.type for m in self.mentions):
            wanted.insert(0, "etype")
        if not set(fields) & set(syntax.ID_FIELDS):
            fields.insert(0, "eid")
        return [name for name in dict.fromkeys(fields + wanted) if linked or name != "identity"]

    def _ids(self, number: int) -> list[str]:
        """Each mention's entity id: the one it was read with, if those still are the clusters."""
        keys = [-1 - i if m.cluster is None else m.cluster for i, m in enumerate(self.mentions)]
        given = [str(mention.extra.get("eid", "")) for mention in self.mentions]
        pairs = set(zip(keys, given, strict=True))
        if len(pairs) == len(set(keys)) == len(set(given)) and all(map(_PLAIN_ID.fullmatch, given)):
            return given
        # An eid holds through the whole file, a GRP only in its document.
        prefix = "" if "GRP" in self.fields else f"d{number}e"
        names = {key: f"{prefix}{n}" for n, key in enumerate(dict.fromkeys(keys), 1)}
        return [names[key] for key in keys]

    def _renamed(self, token: int, id: str) -> str | None:
        return id if id in self.own_ids else self.anchors.get((token, id))

    def _references(self, token: int, item: str) -> str:
        """A Bridge or SplitAnte field in today's entity ids, or nothing if none of it holds."""
        key, _, value = item.partition("=")
        links = []
        for link in value.split(","):
            match = syntax.REFERENCE.fullmatch(link)
            ends = [self._renamed(token, id) for id in match.group(1, 2)] if match else [None]
            if match and all(ends) and (ends[0] != ends[1] or match[1] == match[2]):
                links.append(f"{ends[0]}<{ends[1]}{match[3] or ''}")
            else:
                self.lost.add(_STALE)
        links = list(dict.fromkeys(links))
        if key != "Bridge" and len(links) < 2 and "," in value:
            self.lost.add(_STALE)
            return ""
        return f"{key}={','.join(links)}" if links else ""

    def _salient(self, value: str) -> str:
        items: dict[str, str] = {}
        for item in filter(None, map(str.strip, value.split(","))):
            old, space, rest = item.partition(" ")
            if (id := self._renamed(-1, old)) and id not in items:
                items[id] = id + space + rest
            else:
                self.lost.add(_STALE)
        return f"# {syntax.SALIENT_COMMENT} = {', '.join(items.values())}"

    def _header(self) -> str:
        """The first sentence's comments, with those about the document brought up to date."""
        document = self.document
        if _one_line(document.id) != document.id:
            self.lost.add("white space in document ids")
        own = {"newdoc": f"# newdoc id = {_one_line(document.id)}"}
        if self.mentions or self.kept["fields"] or document.tasks:
            own["global.Entity"] = f"# global.Entity = {'-'.join(self.fields)}"
        shown = build.annotated(self.mentions) | ({COREF} if self.mentions else set())
        shown |= {LINK} if "identity" in self.fields else set()
        if shown != document.tasks and (
            document.tasks or COREF not in build.annotated(self.mentions)
        ):
            tasks = _one_line(" ".join(sorted(document.tasks)))
            own[syntax.TASKS_COMMENT] = f"# {syntax.TASKS_COMMENT} = {tasks}"
        lines = []
        for line in filter(None, self.kept["comments"][0].split("\n")):
            key, value = syntax.split_comment(line)
            key = "newdoc" if re.match(r"newdoc\b", key) else key
            if key in ("newdoc", "global.Entity", syntax.TASKS_COMMENT):
                line = own.pop(key, "")
            elif key == syntax.SALIENT_COMMENT:
                line = self._salient(value)
            lines.append(line)
        at = next((i + 1 for i, line in enumerate(lines) if line.startswith("# newdoc")), 0)
        lines[at:at] = own.values()
        return "\n".join(filter(None, lines))

    def _rows(self) -> tuple[list[list[str]], list[int], list[int]]:
        """All rows; the row of each token; the first row of each sentence."""
        document = self.document
        blank = ["_"] * len(document.words)
        numbers: list[str] = []
        heads = []
        for start, end in build.sentence_ranges(document):
            numbers += map(str, range(1, end - start + 1))
            for governor in (document.governors or ())[start:end]:
                if governor >= 0 and not start <= governor < end:
                    self.lost.add("dependencies between sentences")
                heads.append(str(governor - start + 1) if start <= governor < end else "0")
        layers = [getattr(document, name) or blank for name in ("words", *syntax.COLUMNS)]
        columns = [numbers, *layers, heads or blank, document.relations or blank]
        columns += [self.kept["deps"], self.kept["misc"]]
        for index, column in enumerate(columns):
            if any(map("".join(column).__contains__, "\t\n\r\0")) or not all(column):
                self.lost.add("tabs, line breaks and empty values in columns")
                columns[index] = [_one_line(cell) or "_" for cell in column]
        words = list(map(list, zip(*columns, strict=True)))
        rows: list[list[str]] = []
        row_of: list[int] = []
        opening: dict[int, int] = {}
        for token, line in [*sorted(self.kept["rows"], key=lambda row: row[0]), (len(words), "")]:
            run = words[len(row_of) : token]
            row_of += range(len(rows), len(rows) + len(run))
            rows += run
            if line.startswith(("0.", "1-")):
                opening.setdefault(token, len(rows))
            if line:
                rows.append(line.split("\t"))
        return rows, row_of, [opening.get(s, row_of[s]) for s in document.sentence_starts]

    def _column(self, name: str) -> list[str]:
        """Every mention's value of a field. Few values are distinct, and each is escaped once."""
        mentions = self.mentions
        if name in syntax.RAW_FIELDS:
            values = [str(mention.extra.get(name, "")) for mention in mentions]
            unsafe = re.compile(r"[()|\s]" if name == self.fields[-1] else r"[-()|\s]").search
            escaped = {value: _escape(value) if unsafe(value) else value for value in set(values)}
            return list(map(escaped.__getitem__, values))
        if name in syntax.TYPE_FIELDS:
            values = [mention.type or "" for mention in mentions]
        elif name == "identity":
            values = [mention.link or "" for mention in mentions]
        else:
            label = syntax.LABEL_OF_FIELD.get(name, name)
            values = [mention.labels.get(label, "") for mention in mentions]
        return list(map({value: _escape(value) for value in set(values)}.__getitem__, values))

    def _brackets(
        self, rows: list[list[str]], row_of: list[int], firsts: list[int]
    ) -> Iterable[brackets.Bracket]:
        nodes_before = list(accumulate(("-" not in row[0] for row in rows), initial=0))
        empty = {
            f"{bisect_right(firsts, index) - 1} {row[0]}": index
            for index, row in enumerate(rows)
            if "." in row[0]
        }
        id_places = [at for at, name in enumerate(self.fields) if name in syntax.ID_FIELDS]
        head_places = [at for at, name in enumerate(self.fields) if name == "head"]
        columns = [
            self.ids if at in id_places + head_places else self._column(name)
            for at, name in enumerate(self.fields)
        ]
        for mention, id, *values in zip(self.mentions, self.ids, *columns, strict=True):
            ranges = []
            for start, end in mention.parts or ((mention.start, mention.end),):
                if start < end:
                    ranges.append((row_of[start], row_of[end - 1]))
            nodes = mention.extra.get("empty_nodes")
            head_row = None
            if nodes and is_list_of(nodes, list):
                found = [empty.get(" ".join(map(str, node[:2]))) for node in nodes]
                head_row = dict(enumerate(found)).get(_whole(mention.extra.get("empty_head")))
                own = [(row, row) for row in found if row is not None]
                ranges = _joined(ranges + own, nodes_before)
            if not ranges:
                self.lost.add("zero mentions that have no empty node")
                continue
            for place in head_places:
                head = 1
                if head_row is None and mention.start < mention.end:
                    token = mention.head
                    head_row = row_of[tree_head(self.document, mention) if token is None else token]
                for first, last in ranges:
                    stop = min(max(head_row or 0, first), last + 1)
                    head += nodes_before[stop] - nodes_before[first]
                values[place] = str(head)
            for index, (first, last) in enumerate(ranges, 1):
                name = f"{id}[{index}/{len(ranges)}]" if len(ranges) > 1 else id
                for place in id_places:
                    values[place] = name
                yield brackets.Bracket(first, last, name, "-".join(values).rstrip("-"))

    def text(self) -> str:
        rows, row_of, firsts = self._rows()
        cells, crossed = brackets.cells(self._brackets(rows, row_of, firsts), "")
        if crossed:
            self.lost.add("mentions that cross another of their own cluster")
        for index, row in enumerate(rows):
            misc = row[9]
            if misc in ("_", "Entity="):
                row[9] = f"Entity={cells[index]}" if index in cells else "_"
            elif index in cells or "Entity=" in misc or "<" in misc:
                items = misc.split("|")
                if "Entity=" not in items:
                    items.insert(sum(item < "Entity=" for item in items), "Entity=")
                for place, item in enumerate(items):
                    key = item.partition("=")[0]
                    if key == "Entity":
                        items[place] = f"Entity={cells.pop(index)}" if index in cells else ""
                    elif key in syntax.REFERENCE_KEYS and "<" in item:
                        items[place] = self._references(bisect_right(row_of, index - 1), item)
                row[9] = "|".join(filter(None, items)) or "_"
        lines = list(map("\t".join, rows))
        comments = [self._header(), *self.kept["comments"][1:]]
        blocks = [
            "\n".join([comment, *lines[first:end]] if comment else lines[first:end])
            for comment, first, end in zip(comments, firsts, [*firsts[1:], len(rows)], strict=False)
        ]
        return "\n\n".join(filter(None, [*blocks, comments[-1]])) + "\n\n"


def _whole(value: object) -> int:
    return value if type(value) is int else -1


def _joined(ranges: list[tuple[int, int]], nodes_before: list[int]) -> list[tuple[int, int]]:
    """Row ranges, with those that have no node between them made one."""
    joined: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if joined and nodes_before[first] <= nodes_before[joined[-1][1] + 1]:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined
