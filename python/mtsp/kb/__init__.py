"""Knowledge bases: the entities that mentions are linked to, and the names they go by."""

from mtsp.kb.builder import build
from mtsp.kb.store import Candidate, Entry, KnowledgeBase

__all__ = ["Candidate", "Entry", "KnowledgeBase", "build"]
