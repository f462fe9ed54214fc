"""Joint coreference, entity typing and entity linking on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtsp import _moved  # noqa: F401
from mtsp._core import __version__
from mtsp.document import Document, Entity, Mention, Quotation
from mtsp.errors import MtspError, MtspWarning

if TYPE_CHECKING:
    from mtsp.cluster import predict_files
    from mtsp.config import Config
    from mtsp.formats import read, write
    from mtsp.kb import KnowledgeBase
    from mtsp.learn.training import train
    from mtsp.model.model import Model, load
    from mtsp.outputs.entities import entity_table, write_entities
    from mtsp.report import Report, evaluate
    from mtsp.resolving import resolve_files

# Imported on first use, so that prediction does not pay for what only training needs.
_LAZY: dict[str, str] = {
    "Config": "mtsp.config",
    "KnowledgeBase": "mtsp.kb",
    "Model": "mtsp.model.model",
    "Report": "mtsp.report",
    "entity_table": "mtsp.outputs.entities",
    "evaluate": "mtsp.report",
    "load": "mtsp.model.model",
    "predict_files": "mtsp.cluster",
    "read": "mtsp.formats",
    "resolve_files": "mtsp.resolving",
    "train": "mtsp.learn.training",
    "write": "mtsp.formats",
    "write_entities": "mtsp.outputs.entities",
}

__all__ = [
    "Config",
    "Document",
    "Entity",
    "KnowledgeBase",
    "Mention",
    "Model",
    "MtspError",
    "MtspWarning",
    "Quotation",
    "Report",
    "__version__",
    "entity_table",
    "evaluate",
    "load",
    "predict_files",
    "read",
    "resolve_files",
    "train",
    "write",
    "write_entities",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name in ("cluster", "corpora", "experiment", "formats", "kb"):
        return import_module(f"mtsp.{name}")
    if name not in _LAZY:
        raise AttributeError(f"module 'mtsp' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
