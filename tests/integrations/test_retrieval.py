"""The transformations, inside the real LangChain and LlamaIndex."""

import asyncio
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtsp.errors import ConfigError
from mtsp.integrations.chunks import Rewriter, located

TEXT = "Ada Vik left London. She wrote.\n\n\nShe sold her boat. She slept."
WHOLE = "Ada Vik left London. Ada Vik wrote.\n\n\nAda Vik sold Ada Vik's boat. Ada Vik slept."
CHUNKS = ["Ada Vik left London. She wrote.", "Ada Vik sold her boat. She slept."]


@given(st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1), st.integers(1, 4))
def test_chunks_are_found_in_order_however_the_text_repeats(words, size):
    chunks = ["\n".join(words[at : at + size]) for at in range(0, len(words), size)]
    text = "  ".join(words)
    places = list(located(text, chunks))
    assert "  ".join(text[start:end] for start, end in places) == text


def test_overlapping_chunks_are_found_and_a_reworded_one_is_read_alone(frozen_model):
    chunks = [
        "She wrote. She sold her boat.",
        "She sold her boat. She slept.",
        "Bo fell. He cried.",
    ]
    found = Rewriter(frozen_model, True, None, 1).split([TEXT], [chunks])
    assert [chunk.text for chunk in found] == [
        "Ada Vik wrote.\n\n\nShe sold her boat.",
        "Ada Vik sold her boat. She slept.",
        "Bo fell. Bo cried.",
    ]


def test_langchain_documents_are_rewritten_and_keep_their_metadata(frozen_model):
    documents = pytest.importorskip("langchain_core.documents")
    from mtsp.integrations.langchain import CoreferenceTransformer

    given = [documents.Document(TEXT, id="a", metadata={"page": 1}), documents.Document("")]
    transformer = CoreferenceTransformer(frozen_model)
    first, empty = found = transformer.transform_documents(given)
    assert (first.id, first.page_content, empty.page_content) == ("a", WHOLE, "")
    assert first.metadata == {
        "page": 1,
        "entities": ["Ada Vik", "London"],
        "entity_types": ["person", "place"],
        "entity_links": ["", ""],
    }
    assert (given[0].page_content, given[0].metadata) == (TEXT, {"page": 1})
    assert asyncio.run(transformer.atransform_documents(given)) == found


def test_langchain_chunks_name_an_entity_once_from_the_whole_document(frozen_model):
    splitters = pytest.importorskip("langchain_text_splitters")
    from mtsp.integrations.langchain import CoreferenceTransformer, Document

    splitter = splitters.RecursiveCharacterTextSplitter(chunk_size=40, chunk_overlap=0)
    transformer = CoreferenceTransformer(frozen_model, splitter=splitter)
    found = transformer.transform_documents([Document(""), Document(TEXT, metadata={"page": 1})])
    assert [chunk.page_content for chunk in found] == CHUNKS
    assert [(c.metadata["page"], c.metadata["entities"]) for c in found] == [
        (1, ["Ada Vik", "London"]),
        (1, ["Ada Vik"]),
    ]
    with pytest.raises(ConfigError, match="min_confidence"):
        CoreferenceTransformer(frozen_model, min_confidence=80)


def test_a_llamaindex_pipeline_rewrites_splits_and_caches_by_the_options(frozen_folder):
    core = pytest.importorskip("llama_index.core")
    from llama_index.core.ingestion import IngestionCache, IngestionPipeline
    from llama_index.core.node_parser import SentenceSplitter

    from mtsp.integrations.llamaindex import CoreferenceTransformation

    document, cache = core.Document(text=TEXT, id_="a", metadata={"p": 1}), IngestionCache()

    def run(**options):
        step = CoreferenceTransformation(frozen_folder, **options)
        return IngestionPipeline(transformations=[step], cache=cache).run(documents=[document])

    (whole,) = run()
    assert (whole.id_, whole.text, whole.metadata["entities"]) == (
        "a",
        WHOLE,
        ["Ada Vik", "London"],
    )
    assert whole.get_content("embed") == f"p: 1\n\n{WHOLE}"
    assert run(min_confidence=1.0)[0].text == TEXT == document.text
    for size, expected in (10, CHUNKS), (100, [TEXT]):
        options = {"chunk_overlap": 0, "include_metadata": False, "tokenizer": str.split}
        nodes = run(splitter=SentenceSplitter(chunk_size=size, **options))
        assert [(node.text, node.ref_doc_id) for node in nodes] == [(own, "a") for own in expected]

    copied = pickle.loads(pickle.dumps(CoreferenceTransformation(frozen_folder)))
    assert copied([document])[0].text == WHOLE
