"""Small annotated documents, written as text with brackets."""

import re

from mtsp.document.text import from_text

_MARK = re.compile(r"\[|\|(\d*)(?::([^:\]]*))?(?::([^\]]*))?\]")


def annotated(marked, tags=None, id="d", **layers):
    """Reads `[Ada|1:person:Ada_Lovelace] sold [[her|1] bicycle|2]`. `tags` are Penn tags."""
    text, at, opened, values = "", 0, [], {}
    for mark in _MARK.finditer(marked):
        text += marked[at : mark.start()]
        at = mark.end()
        if mark[0] == "[":
            opened.append(len(text))
        else:
            values[opened.pop(), len(text)] = mark.groups()
    document = from_text(text + marked[at:], id=id, spans=values)
    for mention in document.mentions:
        cluster, kind, link = values[mention.start_char, mention.end_char]
        mention.cluster = int(cluster) if cluster else None
        mention.type, mention.link = kind or None, link or None
    if tags is not None:
        document.xpos = tags.split()
        assert len(document.xpos) == len(document.words), document.words
    for name, layer in layers.items():
        setattr(document, name, layer)
    return document
