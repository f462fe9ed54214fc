"""Knowledge bases: the entities that mentions are linked to, and the names they go by."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtsp._core import Candidate
from mtsp.kb.store import Entry, KnowledgeBase

if TYPE_CHECKING:
    from mtsp.kb.builder import build
    from mtsp.kb.embeddings import Embeddings

# Prediction only opens a knowledge base, and should not import the readers.
_LAZY = {"build": "mtsp.kb.builder", "Embeddings": "mtsp.kb.embeddings"}

__all__ = ["Candidate", "Embeddings", "Entry", "KnowledgeBase", "build"]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'mtsp.kb' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
