"""Keeps the import paths of released modules working after they were renamed."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "mtsp.document.view": "mtsp.document.html_view",
    "mtsp.learn.compiled": "mtsp.learn.problems",
    "mtsp.learn.network": "mtsp.learn.format1.network",
    "mtsp.learn.rescorer": "mtsp.learn.format1.rescorer",
    "mtsp.model.dense": "mtsp.model.format1.features",
    "mtsp.model.graph": "mtsp.model.onnx_export",
    "mtsp.model.learned": "mtsp.model.parameters",
    "mtsp.model.network": "mtsp.model.format1.network",
    "mtsp.model.parts": "mtsp.model.core_types",
    "mtsp.model.rescorer": "mtsp.model.format1.rescorer",
    "mtsp.model.view": "mtsp.model.feature_view",
}


class _Importer:
    """Gives the very same module under its old name, and only when that name is imported."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


sys.meta_path.insert(0, _Importer())
