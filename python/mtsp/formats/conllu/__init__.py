"""CoNLL-U, with mentions in `Entity=` as GUM and CorefUD write them.

What a document has no field for is kept in `extra["conllu"]`, so that it can be written back:

- `comments`: each sentence's comment lines, joined; one more item holds those after the last.
- `deps`, `misc`: those two columns, a value a token. An empty `Entity=` keeps that field's place.
- `rows`: `[token, line]` for each multiword token and empty node, which stands before `token`.
- `fields`: the `global.Entity` declaration.
- `anchors`: `[token, entity id, start, end]`, the mention that a reference to an entity means.

GUM's field `link` is the label `link_type`. Multiword tokens, empty nodes and discontinuous
mentions are read. In the output, `Bridge`, `SplitAnte` and `# meta::salientEntities` follow the new
clusters, or are dropped with a warning.
"""

from mtsp.formats.conllu.reader import read
from mtsp.formats.conllu.writer import write

__all__ = ["read", "write"]
