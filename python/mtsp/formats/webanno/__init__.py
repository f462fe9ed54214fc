"""WebAnno TSV 3, which INCEpTION imports and exports. Its offsets count UTF-16 code units.

Mentions are the links of a chain layer, typed by the span layer; or else the spans that a
coreference relation connects; or else the named entities. A feature `value`, `entity` or `type` is
the type; `identifier` or `identity` is the link, less the address of Wikipedia or Wikidata; others
are labels. Bridging is not coreference. The built-in layers of tags, lemmas, morphology and
dependencies are read, and a warning names any other layer. A token is divided where an annotation
covers part of it.

In the output each document is a file, and `--out NAME.tsv --to webanno` writes a single one. The
format has no place for text between sentences.
"""

from mtsp.formats.webanno.reader import read
from mtsp.formats.webanno.writer import write

__all__ = ["read", "write"]
