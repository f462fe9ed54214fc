"""Public corpora, downloaded from pinned commits and verified."""

from mtsp.corpora.catalogue import CORPORA, Corpus
from mtsp.corpora.splits import get

__all__ = ["CORPORA", "Corpus", "get"]
