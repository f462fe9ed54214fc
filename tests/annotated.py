"""Small annotated documents for the tests of scores."""

import re

from mtsp import Document, Mention

ALL = ("coref", "type", "link")


def document(words, mentions=(), id="d", tasks=ALL, **layers):
    """A document of words joined by spaces; a full stop ends a sentence."""
    text = " ".join(words)
    found = list(re.finditer(r"\S+", text))
    starts, ends = [m.start() for m in found], [m.end() for m in found]
    breaks = [0, *(at + 1 for at, word in enumerate(words[:-1]) if word == ".")]
    mentions = sorted(mentions, key=lambda mention: (mention.start, -mention.end))
    for mention in mentions:
        mention.start_char, mention.end_char = starts[mention.start], ends[mention.end - 1]
        mention.text = text[mention.start_char : mention.end_char]
    return Document(id, text, words, starts, ends, breaks, mentions, frozenset(tasks), **layers)


def marked(markup, **options):
    """A document from `[Ada King]0/person/Ada_Lovelace left .`; type and link are optional."""
    words, opened, mentions = [], [], []
    for piece in re.findall(r"\[|\][^\s\]]*|[^\s\[\]]+", markup):
        if piece == "[":
            opened.append(len(words))
        elif piece[0] == "]":
            cluster, type, link = (part or None for part in [*piece[1:].split("/"), "", ""][:3])
            number = None if cluster is None else int(cluster)
            mentions.append(Mention(opened.pop(), len(words), cluster=number, type=type, link=link))
        else:
            words.append(piece)
    return document(words, mentions, **options)


def clustered(clusters, id="d"):
    """One word for each item: a mention of that cluster, or no mention for `None`."""
    mentions = [Mention(i, i + 1, cluster=c) for i, c in enumerate(clusters) if c is not None]
    return document(["w"] * len(clusters), mentions, id, ["coref"])
