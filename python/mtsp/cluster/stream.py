"""One stream of documents, analysed on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from mtsp import formats
from mtsp.cluster import drafts
from mtsp.cluster.connection import Cluster, connect
from mtsp.cluster.drafts import Draft
from mtsp.cluster.sharing import Sharing
from mtsp.document import Document
from mtsp.formats.files import expand
from mtsp.formats.reading import read_through
from mtsp.model.model import Model, batches
from mtsp.model.nil import clustered
from mtsp.textio import StrPath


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


def predict_file(
    model: Model,
    sources: Sequence[StrPath],
    out: StrPath,
    cluster: Cluster,
    *,
    format: str | None,
    reading: dict[str, Any],
    watch: Callable[[Iterable[Any]], Iterable[Any]] = iter,
    threads: int = 0,
    **options: Any,
) -> None:
    """Write to one file what `model.predict` gives for `mtsp.read(sources, **reading)`.

    The documents, or their drafts, pass through `watch`.
    """
    format = formats.output_format(out, format)
    if len(expand(list(sources))[0]) != 1:
        # A task may then hold the documents of many small files.
        documents = formats.read(sources, **reading)
        found = predict(model, documents, cluster, threads=threads, **options)
        formats.write(watch(found), out, format=format)
        return
    model.predict([], threads=threads, **options)
    with connect(cluster, threads) as workers:
        made: Iterator[Draft] = read_through(
            Sharing(workers, model, options, format), sources, **reading
        )
        drafts.write(watch(made), out, format, options.get("nil_prefix", "NIL"))
