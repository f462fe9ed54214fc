"""Joint coreference, entity typing and entity linking on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtsp._core import __version__
from mtsp.document import Document, Entity, Mention
from mtsp.errors import MtspError, MtspWarning

if TYPE_CHECKING:
    from mtsp.formats import read, write
    from mtsp.kb import KnowledgeBase
    from mtsp.report import Report, evaluate

# Imported on first use, so that prediction does not pay for what only training needs.
_LAZY: dict[str, str] = {
    "KnowledgeBase": "mtsp.kb",
    "Report": "mtsp.report",
    "evaluate": "mtsp.report",
    "read": "mtsp.formats",
    "write": "mtsp.formats",
}

__all__ = [
    "Document",
    "Entity",
    "KnowledgeBase",
    "Mention",
    "MtspError",
    "MtspWarning",
    "Report",
    "__version__",
    "evaluate",
    "read",
    "write",
]


def __getattr__(name: str) -> Any:
    if name == "kb":
        return import_module("mtsp.kb")
    if name not in _LAZY:
        raise AttributeError(f"module 'mtsp' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
