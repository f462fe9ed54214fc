"""CoNLL-2012, and the column files of other corpora that follow it.

`extra["conll2012"]` keeps the `#begin document` line as `begin` and the lines as `rows`, without
their coreference, so that a prediction is written line for line as the official scorer needs it.

The columns of OntoNotes, LitBank, Democrat and OntoGUM are read. Other documents are written with
OntoNotes' twelve. Each part is a document: `NAME`, then `NAME_1`. Head rules turn parses into
unlabelled dependencies and mention heads. A named entity types the mention with its span, or is
kept under `named_entities`.
"""

from mtsp.formats.conll2012.reader import read
from mtsp.formats.conll2012.writer import write

__all__ = ["read", "write"]
