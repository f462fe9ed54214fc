"""The entities of a corpus as one page to search and sort.

The rows are JSON, which the script shows a screenful at a time and only ever as text.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import IO

from markupsafe import Markup

from mtsp.document import Document
from mtsp.document.pages import template
from mtsp.outputs.entities.census import CONTEXTS, census

ROWS = 50_000
"""The most entities on a page."""


def _share(counts: list[int]) -> int:
    """The most contexts that each entity can have within `CONTEXTS`."""
    shares = range(1, max(counts, default=1) + 1)
    return bisect_right(shares, CONTEXTS, key=lambda share: sum(min(n, share) for n in counts)) or 1


def write(documents: Document | Iterable[Document], file: IO[bytes]) -> None:
    with census(documents, with_contexts=True) as found:
        share = _share([row.mentions for row in islice(found.rows(), ROWS)])
        rows = [
            {
                "name": row.name,
                "type": row.type or "",
                "link": row.link or "",
                "others": row.other_names,
                "mentions": row.mentions,
                "documents": len(row.documents),
                "spoken": row.quoted_words,
                "contexts": [
                    (found.ids[number], row.documents[number], contexts)
                    for number, contexts in found.contexts(row, share).items()
                ],
            }
            for row in islice(found.rows(), ROWS)
        ]
        # Without a "<", nothing in it can end its element.
        data = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
        values = {"documents": len(found.ids), "entities": len(found), "shown": len(rows)}
        values["speaks"] = any(row["spoken"] for row in rows)
    for piece in template(Path(__file__).with_name("entities")).generate(values, data=Markup(data)):
        file.write(piece.encode(errors="replace"))
