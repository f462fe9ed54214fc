"""Documents, their mentions, and what applications read from them."""

from mtsp.document.entities import Entity
from mtsp.document.model import Candidate, Document, Mention, Quotation

__all__ = ["Candidate", "Document", "Entity", "Mention", "Quotation"]
