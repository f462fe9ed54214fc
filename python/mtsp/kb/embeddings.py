"""Skip-gram vectors for words, mentions and entities, from the text that a build has aligned."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from mtsp import _core
from mtsp.errors import ConfigError, KnowledgeBaseError
from mtsp.extras import install_fix


@dataclass(frozen=True, slots=True)
class Embeddings:
    """How vectors are learned."""

    dimensions: int = 64
    epochs: int = 5
    window: int = 6
    min_count: int = 2
    """A rarer word, mention or entity gets no vector."""
    max_vectors: int = 3_000_000
    """The commonest are kept. Training holds 8 bytes for each dimension of each."""
    workers: int = 1
    """More are faster, but only one gives the same vectors every time."""
    seed: int = 1

    def __post_init__(self) -> None:
        for option in fields(self):
            value, least = getattr(self, option.name), int(option.name != "seed")
            if not isinstance(value, int) or not least <= value < 2**31:
                fix = f"Give a whole number from {least}."
                raise ConfigError(f"the embeddings' {option.name} is {value!r}", fix=fix)


def word2vec() -> Any:
    """gensim's trainer, which is an extra."""
    try:
        from gensim.models import Word2Vec
    except ImportError as error:
        raise ConfigError("embeddings need gensim", fix=install_fix("embeddings")) from error
    return Word2Vec


def learn(folder: Path, corpus: Path, options: Embeddings, report: Callable[[str], None]) -> None:
    """Train on the lines of tokens in `corpus`, and store the vectors in `folder`."""
    model = word2vec()(
        sg=1,
        vector_size=options.dimensions,
        window=options.window,
        min_count=options.min_count,
        max_final_vocab=options.max_vectors,
        max_vocab_size=5 * options.max_vectors,
        sample=1e-4,
        alpha=0.05,
        workers=options.workers,
        seed=options.seed,
    )
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.word2vec import LineSentence

    class Reporter(CallbackAny2Vec):  # type: ignore[misc]
        epoch = 0

        def on_epoch_begin(self, _: object) -> None:
            self.epoch += 1
            report(f"learning embeddings, pass {self.epoch} of {options.epochs}")

    report("counting words")
    sentences = LineSentence(str(corpus))
    model.build_vocab(sentences)
    if len(model.wv) < 2:
        raise KnowledgeBaseError(
            "the sources have too little text to learn embeddings from",
            fix="Add a Wikipedia dump, an anchored-text.jsonl or descriptions.",
        )
    model.train(
        sentences, total_examples=model.corpus_count, epochs=options.epochs, callbacks=[Reporter()]
    )
    _core.add_embeddings(folder, model.wv.index_to_key, model.wv.vectors)
