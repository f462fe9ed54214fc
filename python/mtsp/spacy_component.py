"""The spaCy component `mtsp`, which needs the extra `spacy`.

spaCy imports this module through an entry point whenever it builds a pipeline, so importing it
loads no model, and every extension attribute has the prefix `mtsp`.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

import mtsp
from mtsp import upgrades
from mtsp.atomic import StrPath, replace_folder
from mtsp.document import Candidate, Document, Mention, Quotation
from mtsp.document.phrases import Grammar, Kind
from mtsp.errors import InputError, ModelError
from mtsp.kb.store import located
from mtsp.model.shipped import model_folder

VERSION = upgrades.SPACY.version
"""Of the component's folder and of what it keeps in a `Doc`."""

_SETTINGS = "component.json"
# In the form of an extension's key, `Doc.from_docs` drops the data, whose offsets it cannot shift.
_DATA: Any = ("._.", "mtsp", None, None)


class Component(Pipe):
    """Runs mtsp on a `Doc`'s text, with its own tokens, and aligns the mentions to spaCy's."""

    def __init__(
        self,
        name: str = "mtsp",
        *,
        model: str | None = None,
        kb: str | None = None,
        spans_key: str = "mtsp",
        cluster_prefix: str = "coref_clusters",
        annotate_ents: bool = False,
        threads: int = 1,
    ) -> None:
        self.name = name
        self.spans_key = spans_key
        self.cluster_prefix = cluster_prefix
        self.annotate_ents = annotate_ents
        self.threads = threads
        self._configured_kb = kb
        paths = model and model_folder(model), None if kb is None else located(kb)
        self._paths = [None if path is None else Path(path).absolute() for path in paths]
        self._model: mtsp.Model | None = None

    @property
    def analyser(self) -> "mtsp.Model":
        """The mtsp model. (spaCy expects an attribute called `model` to be a Thinc model.)

        It is loaded on first use, because `spacy.load` builds the component from its
        configuration before it hands over the saved model, and by then the first may be gone.
        """
        if self._model is None:
            self._model = mtsp.load(self._paths[0], kb=self._paths[1])
        return self._model

    def __call__(self, doc: Doc) -> Doc:
        self._annotate_all([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        """Annotate in batches. A text that fails goes to the pipeline's error handler alone."""
        for batch in minibatch(stream, batch_size):  # type: ignore[no-untyped-call]
            try:
                self._annotate_all(batch)
            except mtsp.MtspError:
                yield from super().pipe(batch)
            else:
                yield from batch

    def _annotate_all(self, docs: list[Doc]) -> None:
        texts = [doc.text for doc in docs]
        results = self.analyser.predict(texts, mentions="detect", threads=self.threads)
        for doc, document in zip(docs, results, strict=True):
            self.set_annotations(doc, document)

    def set_annotations(self, doc: Doc, document: Document) -> None:
        """Put the mentions of `document`, which has the same text, on `doc`."""
        for key in list(doc.spans):
            prefix, _, number = key.rpartition("_")
            if prefix == self.cluster_prefix and number.isdigit():
                del doc.spans[key]
        # Where spaCy's tokens are coarser, mentions can fall on one span. The closest fit keeps it.
        kept: dict[tuple[int, int], tuple[int, Span, Mention, int]] = {}
        entities = document.entities
        for index, entity in enumerate(entities):
            for mention in entity.mentions:
                span = _aligned(doc, mention.start_char, mention.end_char, mention)
                length, place = mention.end_char - mention.start_char, (span.start, -span.end)
                if place not in kept or length > kept[place][0]:
                    kept[place] = length, span, mention, index
        rows = [kept[place] for place in sorted(kept)]
        doc.spans[self.spans_key] = [row[1] for row in rows]
        if all("mention" in row[2].confidence for row in rows):
            scores = [float(row[2].confidence["mention"]) for row in rows]
            doc.spans[self.spans_key].attrs["scores"] = scores

        chains: dict[int, list[Span]] = {}
        for _, span, _, index in rows:
            chains.setdefault(index, []).append(span)
        keys: dict[int, str] = {}
        for index, spans in chains.items():
            if len(spans) > 1:
                key = keys[index] = f"{self.cluster_prefix}_{len(keys) + 1}"
                entity = entities[index]
                attrs = {"name": entity.name, "type": entity.type, "link": entity.link}
                doc.spans[key] = SpanGroup(doc, name=key, attrs=attrs, spans=spans)
        # Plain values only: `Doc.to_bytes`, and with it `n_process`, goes through msgpack.
        doc.user_data[_DATA] = {
            "version": VERSION,
            "document": _dumps(document),
            "clusters": list(keys.values()),
            "mentions": {
                _place(span): {
                    "name": entities[index].name,
                    "cluster": keys.get(index),
                    "confidence": {key: float(p) for key, p in mention.confidence.items()},
                }
                for _, span, mention, index in rows
            },
        }
        if self.annotate_ents:
            _add_names(doc, document)

    def to_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> None:
        """Save the model with the pipeline. Of the knowledge base only the place is saved."""
        model = self.analyser
        kb = None if model.kb is None else str(Path(model.kb.path).absolute())
        settings = {"version": VERSION, "configured_kb": self._configured_kb, "kb": kb}
        with replace_folder(path, _SETTINGS) as folder:
            model.save(folder / "model")
            (folder / _SETTINGS).write_text(json.dumps(settings), "utf-8")

    def from_disk(self, path: StrPath, *, exclude: Iterable[str] = ()) -> "Component":
        """Load what `to_disk` saved. A `kb` given in `spacy.load`'s `config` has the last word."""
        file = Path(path) / _SETTINGS
        try:
            settings = _upgraded(json.loads(file.read_text("utf-8")), file)
            unchanged, saved = settings["configured_kb"] == self._configured_kb, settings["kb"]
            kb = Path(saved) if unchanged and saved and Path(saved).exists() else self._paths[1]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(
                f"is missing or damaged ({error})", path=file, fix="Save the pipeline again."
            ) from error
        self._paths = [Path(path).absolute() / "model", kb]
        self._model = mtsp.load(self._paths[0], kb=kb)
        return self


@Language.factory(
    "mtsp",
    assigns=["doc.spans"],
    default_config={
        "model": None,
        "kb": None,
        "spans_key": "mtsp",
        "cluster_prefix": "coref_clusters",
        "annotate_ents": False,
        "threads": 1,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    kb: str | None,
    spans_key: str,
    cluster_prefix: str,
    annotate_ents: bool,
    threads: int,
) -> Component:
    """The factory behind `nlp.add_pipe("mtsp")`."""
    return Component(
        name,
        model=model,
        kb=kb,
        spans_key=spans_key,
        cluster_prefix=cluster_prefix,
        annotate_ents=annotate_ents,
        threads=threads,
    )


def _aligned(doc: Doc, start: int, end: int, mention: Mention) -> Span:
    """The smallest span of spaCy's tokens that covers the characters."""
    span = doc.char_span(
        start, end, mention.type or "", mention.link or "", alignment_mode="expand"
    )
    if span is None:
        raise InputError(f"the mention {mention.text!r} lies outside the Doc's text")
    span.id_ = mention.entity or ""
    return span


def _add_names(doc: Doc, document: Document) -> None:
    """Adds typed names to `doc.ents`, the longest first, where no entity is there already."""
    grammar = Grammar(document)
    spans = [
        _aligned(doc, document.word_starts[p.start], document.word_ends[p.end - 1], p.mention)
        for p in map(grammar.phrase, document.mentions)
        if p.kind is Kind.NAME and p.mention.type and not grammar.is_list(p.start, p.end)
    ]
    free = [span for span in spans if not any(token.ent_type for token in span)]
    doc.set_ents(filter_spans(free), default="unmodified" if doc.ents else "outside")


def _place(span: Span) -> str:
    return f"{span.start_char}:{span.end_char}"


def _upgraded(record: dict[str, Any], path: Path | None = None) -> dict[str, Any]:
    version = record["version"]
    if not upgrades.SPACY.reads(record):
        raise ModelError(
            f"the spaCy component's data has format {version}, and this release reads {VERSION}",
            path=path,
            fix="Upgrade mtsp.",
        )
    return upgrades.SPACY.upgraded(record)


def _dumps(document: Document) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Document | Mention | Quotation):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        return sorted(value) if isinstance(value, frozenset) else value.item()

    return json.dumps(document, default=plain, separators=(",", ":"))


def _data(doc: Doc) -> dict[str, Any]:
    data: dict[str, Any] = doc.user_data.get(_DATA) or {}
    return data and _upgraded(data)


def _document(doc: Doc) -> Document | None:
    if not (data := _data(doc)):
        return None
    record = json.loads(data["document"])
    mentions = [Mention(**item) for item in record["mentions"]]
    for mention in mentions:
        if mention.candidates is not None:
            mention.candidates = [Candidate(*pair) for pair in mention.candidates]
    record["quotations"] = [Quotation(**item) for item in record.get("quotations", ())]
    return Document(**record | {"mentions": mentions, "tasks": frozenset(record["tasks"])})


def _resolved_text(doc: Doc) -> str | None:
    document = _document(doc)
    return None if document is None else document.resolved_text()


def _clusters(doc: Doc) -> list[SpanGroup]:
    return [doc.spans[key] for key in _data(doc).get("clusters", ()) if key in doc.spans]


def _fact(span: Span, key: str) -> Any:
    return _data(span.doc).get("mentions", {}).get(_place(span), {}).get(key)


def _cluster(span: Span) -> SpanGroup | None:
    return span.doc.spans.get(_fact(span, "cluster"))


Doc.set_extension("mtsp", getter=_document, force=True)
Doc.set_extension("mtsp_resolved_text", getter=_resolved_text, force=True)
Doc.set_extension("mtsp_clusters", getter=_clusters, force=True)
Span.set_extension("mtsp_cluster", getter=_cluster, force=True)
Span.set_extension("mtsp_name", getter=lambda span: _fact(span, "name"), force=True)
Span.set_extension("mtsp_confidence", getter=lambda span: _fact(span, "confidence"), force=True)
