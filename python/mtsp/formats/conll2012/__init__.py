"""CoNLL-2012, and the column files of other corpora that follow it.

`extra["conll2012"]` keeps the `#begin document` line as `begin` and the lines as `rows`, without
their coreference, so that a prediction is written line for line as the official scorer needs it.
"""

from mtsp.formats.conll2012.reader import read
from mtsp.formats.conll2012.writer import write

__all__ = ["read", "write"]
