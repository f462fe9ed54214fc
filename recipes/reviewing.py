"""Teaches the review of antecedents, from labelled texts that are long, short or of many names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from mtsp import Document, KnowledgeBase, Mention, Model, _core
from mtsp.config import Classifier
from mtsp.document.model import COREF, TYPE
from mtsp.document.text import from_text
from mtsp.learn.calibration import calibrate
from mtsp.learn.checkpoints import Checkpoints
from mtsp.learn.corpus import gold_values
from mtsp.learn.networks.lessons import QUOTATION
from mtsp.learn.partial import loosely_matched
from mtsp.learn.problems import compile_corpus
from mtsp.metrics.partial import by_heads
from mtsp.model.core_types import Classifiers, Search, Task
from mtsp.model.neural import REVIEW, Network
from mtsp.model.parameters import Learned
from mtsp.model.pipeline import Pipeline
from mtsp.model.preparation import in_order
from mtsp.model.schedule import Schedule
from recipes.augment import Names
from recipes.corpora import Corpora, records
from recipes.joining import CONFIG, dense

_TRAINING = Classifier(epochs=3, rate=0.12, damping=2, dropout=0.05)

_GENDERS = {"M": "m", "F": "f", "N": "p"}
_TITLE = r"(?:Mrs?|Dr|St)\.? |(?:Miss|Lady|Lord|Sir|Madame|Monsieur|Captain|Colonel) "


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def _labelled(text: str, spans: list[tuple[int, int, int]], id: str) -> Document:
    """The text is split as a user's would be. A span that does not fit its tokens is left out."""
    document = from_text(text, id=id)
    starts = {start: at for at, start in enumerate(document.word_starts)}
    ends = {end: at + 1 for at, end in enumerate(document.word_ends)}
    document.mentions = [
        Mention(starts[start], ends[end], cluster=cluster)
        for start, end, cluster in spans
        if start in starts and end in ends
    ]
    return document


def sketches(names: Names, copies: int) -> Iterator[Document]:
    """Each line of `sketches.txt`, several times over with other names."""
    random = Random(0)
    for number, line in enumerate(_lines("sketches.txt") * copies):
        for slot in sorted(set(re.findall(r"\b[MFNS]\d\b", line))):
            gender = _GENDERS.get(slot[0])
            name = names.given(gender, random) if gender else names.coined(random)
            line = re.sub(rf"\b{slot}\b", name, line)
        text, opened, spans = "", [], list[tuple[int, int, int]]()
        for entity, closes, words in re.findall(r"\[(\d) |(\])|([^\[\]]+)", line):
            if entity:
                opened.append((len(text), int(entity) or 10 + len(spans)))
            elif closes:
                start, cluster = opened.pop()
                spans.append((start, len(text), cluster))
            text += words.replace("¶", "\n\n")
        yield _labelled(text, spans, f"sketch-{number}")


def novels(fiction: Path, *, dev: bool) -> Iterator[Document]:
    """The chapters of each novel in `casts.txt` as one document, whose names are labelled."""
    chapters = defaultdict[str, list[tuple[int, str]]](list)
    for own in records(fiction):
        _, novel, chapter = own["id"].split("/")
        chapters[novel].append((int(chapter.partition("#")[0]), own["text"]))
    for line in _lines("casts.txt"):
        novel, cast = line.split(": ")
        if novel.endswith("*") != dev:
            continue
        novel = novel.rstrip("*")
        text = "\n\n".join(text for _, text in sorted(chapters[novel]))
        owners = {name: at for at, own in enumerate(cast.split("; ")) for name in own.split(", ")}
        listed = "|".join(map(re.escape, sorted(owners, key=len, reverse=True)))
        # A listed name can be part of one that is not listed.
        found = re.finditer(rf"\b(?:({listed})\b(?![- ][A-Z][a-z])|(?:{_TITLE})\w+)", text)
        yield _labelled(text, [(*own.span(), owners[own[1]]) for own in found if own[1]], novel)


def _texts(
    corpora: Corpora, names: Names, fiction: Path
) -> Iterator[tuple[Sequence[Document], str, int]]:
    """Documents, what their labels cover, and how many times they count.

    A network is seldom wrong on what it has learned from, so such texts mostly teach where to leave
    it alone.
    """
    litbank = [
        replace(d, mentions=[m for m in d.mentions if m.type != QUOTATION]) for d in corpora.litbank
    ]
    yield corpora.held_back, "complete", 3
    yield corpora.gum[::2], "complete", 1
    yield [*sketches(names, 6)], "closed", 2
    yield [*novels(fiction, dev=False)], "open", 1
    yield litbank, "closed", 1
    yield corpora.tne[3000:3700], "open", 2
    yield corpora.gap[:1200], "open", 1


def without_review(network: Network) -> Network:
    return replace(network, arrays={k: own for k, own in network.arrays.items() if k != REVIEW})


def reviewed(
    learned: Learned,
    weights: NDArray[np.float32],
    corpora: Corpora,
    kb: KnowledgeBase | None,
    threads: int = 0,
) -> Learned:
    """The model with a review, calibrated anew. Its joint weights stay, as the review has learned
    from the documents that were held back for them.
    """
    assert isinstance(learned.detector, Network)
    network = replace(learned.detector, arrays={**learned.detector.arrays, REVIEW: weights})
    compiled = compile_corpus(
        *(corpora.held_back, corpora.open_dev, kb, learned.config),
        threads=threads,
        checkpoints=Checkpoints(),
        network=network,
        classifiers=learned.classifiers,
    )
    dev = learned.schedule.run(compiled.dev.batch, Search.of(learned.config), threads)
    return replace(learned, detector=network, calibration=calibrate(compiled, dev, threads))


def learn(
    network: Network, corpora: Corpora, names: Names, fiction: Path, threads: int = 0
) -> NDArray[np.float32]:
    """The weights of a review of `network`."""
    network = without_review(network).changed(faint=network.design.faint * _core.REVIEW_KEENER)
    tasks = Task(COREF), Task(TYPE, network.design.labels.types)
    bare = CONFIG, tasks, network.layers, Classifiers(None, (None, None)), Schedule()
    pipeline = Pipeline(Learned(*bare, {}, (), None, network.lexicon, network), None)
    batches, lessons = [], list[tuple[bool, list[int]]]()
    for documents, cover, times in _texts(corpora, names, fiction):
        gold = [replace(in_order(d), tasks=frozenset([COREF])) for d in documents]
        read, batch, _ = pipeline.compile(gold, "detect", threads)
        clusters = [
            gold_values(d, loosely_matched(d, own.document), tasks[:1], None, cover != "complete")
            for d, own in zip(gold, read, strict=True)
        ]
        batches += [batch] * times
        lessons += [(cover == "open", own) for (own,) in clusters] * times
    whole = sum(batches[1:], batches[0])
    return dense(_core.fit_review(whole, lessons, tasks[1].labels, _TRAINING, threads))


def names_f1(model: Model, fiction: Path) -> float:
    """B³ over the labelled names of the novels for dev. A name that is not found is alone."""
    each = []
    for gold in novels(fiction, dev=True):
        (found,) = model.predict([gold], mentions="detect")
        answers = {
            at: found.mentions[own] for own, at in by_heads(gold.mentions, found.mentions).items()
        }
        pairs = [
            (own.cluster, answers[at].cluster if at in answers else -1 - at)
            for at, own in enumerate(gold.mentions)
        ]
        both, sizes = Counter(pairs), [Counter(side) for side in zip(*pairs, strict=True)]
        recall, precision = (mean(both[own] / sizes[at][own[at]] for own in pairs) for at in (0, 1))
        each.append(200 * recall * precision / (recall + precision))
    return round(mean(each), 1)
