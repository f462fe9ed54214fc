"""brat's stand-off format: `NAME.ann` beside `NAME.txt`.

Each `T` line is a mention with its type, `N` is its link and `A` a label. `R` and `*` lines join
clusters if their name contains `coref`, `anaphor`, `cataphor` or `antecedent`, or starts with
`ident`, `same`, `alias` or `equiv`. Other relations, events and notes are left out with a warning.
LitBank's pairs of spans, `NOM_PER` and the entity's name, become one mention.

A text with spaces around its punctuation is taken as tokenised, one sentence a line. The quoted
spans decide whether offsets count CRLF as one character, or UTF-16 units. Output has an
`annotation.conf`, and percent escapes in names.
"""

from mtsp.formats.brat.reader import read
from mtsp.formats.brat.writer import write

__all__ = ["read", "write"]
