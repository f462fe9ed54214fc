"""One stream of documents, analysed on a cluster."""

from collections.abc import Iterable, Iterator
from typing import Any

from mtsp.cluster.connection import Cluster, connect
from mtsp.document import Document
from mtsp.model.model import Model, batches
from mtsp.model.nil import clustered


def _predict(model: Model, options: dict[str, Any], documents: list[Document]) -> list[Document]:
    return list(model.predict(documents, threads=1, **options))


def predict(
    model: Model,
    documents: Iterable[str | Document],
    cluster: Cluster,
    *,
    threads: int = 0,
    **options: Any,
) -> Iterator[Document]:
    """Exactly what `model.predict(documents, **options)` gives.

    Every document passes through this process, and the workers read only the knowledge base.
    """
    model.predict([], threads=threads, **options)  # Refuses bad options before a cluster starts.
    # A NIL id depends on all earlier documents, so the workers give none.
    prefix = options.get("nil_prefix", "NIL")
    with connect(cluster, threads) as workers:
        groups = batches(documents, model._learned.settings.segmentation)
        predicted = workers.map(_predict, groups, model, options | {"nil_prefix": None})
        yield from clustered((document for group in predicted for document in group), prefix)
