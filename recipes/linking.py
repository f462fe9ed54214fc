"""Train the link classifier of the shipped models.

    python -m recipes.linking CORPORA SAMPLE --companies FOLDER [--text FILE...] --work FOLDER

It learns under three kinds of knowledge base: one made as `wikipedia` is, the whole sample, and
small tables. Some right entities are missing from each, so that it learns when to answer NIL.
The options are those of `recipes.wikipedia`, and FOLDER also has first-names.tsv.xz.
The work folder keeps each finished step, and at last
linker.npz, which `stored` reads.
"""

import argparse
import json
import pickle
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np

import mtsp
from mtsp import Config, Document, KnowledgeBase, Mention, Model, _core
from mtsp.atomic import replace_file
from mtsp.config import LAYERS, Classifier
from mtsp.document.model import LINK, TYPE
from mtsp.model import core_types
from mtsp.model.feature_view import view
from mtsp.model.parameters import bundled_lexicon
from recipes import passages, wikipedia
from recipes.articles import COMPANY
from recipes.corpora import Corpora
from recipes.passages import HELD_OUT, LEGAL_FORMS, UNKNOWN, Passage

T = TypeVar("T")
FEATURES = {
    "groups": ["speakers", "lexicon", "context", "descriptions", "names", "spans"],
    "candidates": 12,
    "bits": 20,
}
"""A model that uses the classifier needs these settings, and may have further groups."""
TRAINING = Classifier(epochs=3, rate=0.1, damping=1.0, dropout=0.1)
_PAGES = 1800
_HIDDEN = 0.5
"""The share of the pages' missing entities that are learned as NIL."""
_CALLING = re.compile(r"person|\w+(?:ician|ist|man)|actor|actress|singer|writer|author|player")
_TITLES = ("", "", "", "", "Mr", "Ms", "Dr.", "Professor", "President", "Secretary", "Senator")
_FIRST_NAMES = 1500
_NOVELS = 30
_TABLE = 16
"""The passages that share a table."""


class Sources(NamedTuple):
    """What `recipes.wikipedia` reads."""

    sample: Path
    companies: Path
    texts: Sequence[Path] = ()


class Texts(NamedTuple):
    corpus: list[Passage]
    fiction: list[Passage]
    pages: list[Passage]


def _kept(path: Path, make: Callable[[], T]) -> T:
    if not path.is_file():
        made = pickle.dumps(make())
        with replace_file(path) as file:
            file.write_bytes(made)
    found: T = pickle.loads(path.read_bytes())
    return found


def _is_company(kb: KnowledgeBase, id: str) -> bool:
    return id in kb and any(map(COMPANY.fullmatch, kb.entity(id).types))


def _is_person(kb: KnowledgeBase, id: str) -> bool:
    return (
        id in kb and kb.entity(id).inlinks > 5 and any(map(_CALLING.fullmatch, kb.entity(id).types))
    )


def _spelling(kb: KnowledgeBase, random: Random, id: str, text: str) -> str:
    """An anchor as other texts might write it: with a legal form, shortened, or with a slip."""
    chance, words = random.random(), text.split()
    if text.islower() and len(words) == 1 and id.lower().startswith(f"{text}_("):
        # As at the start of a sentence, where it could be any of its namesakes.
        return text.title()
    is_title = text[:1].isupper() and id.replace("_", " ").startswith(text)
    if is_title and _is_company(kb, id):
        if chance < 0.3 and _core.bare_key(text) == _core.alias_key(text):
            return f"{text} {random.choice(LEGAL_FORMS)}"
        if chance > 0.7 and len(words) > 1 and words[1][0].isupper() and words[0] not in kb:
            return words[0]
    elif is_title and chance < 0.2 and len(words) == 2 and _is_person(kb, id):
        return f"{random.choice(_TITLES)} {words[1]}".strip()
    return passages.misspelt(text, random) if chance > 0.96 and len(text) > 6 else text


def _tag(
    corpus: Sequence[Document],
    fiction: Sequence[Document],
    articles: Sequence[tuple[str, list[str]]],
    kb: KnowledgeBase,
    tagger: Model,
) -> Texts:
    spell = partial(_spelling, kb, Random(1))
    pages = [passages.page(*own, spell) for own in articles]
    return Texts(
        passages.from_corpus([*corpus, *map(passages.lowered, corpus[::3])], tagger),
        passages.from_fiction(fiction[:_NOVELS], tagger),
        passages.from_pages(pages, tagger),
    )


def _sure(
    passage: Passage, kb: KnowledgeBase, merged: Mapping[str, str], common: Container[str]
) -> Passage:
    """A page's links, as far as they teach what a user of Wikipedia asks for."""

    def label(mention: Mention, link: str | None) -> str | None:
        name = re.sub(r"^[Tt]he |['’]s$", "", mention.text)
        generic = name.lower() in common and not name.isupper()
        if not link:
            # Only an anchor shows that "the Court" or "Results" is meant as a name.
            return None if generic and name.istitle() else link
        link = merged.get(link, link)
        if name.islower() or (generic and _core.alias_key(link) in name.lower()):
            return UNKNOWN
        # A target about which nothing is known may be a redirect to the likeliest candidate.
        known = link in kb and bool(kb.entity(link).types)
        rival = next((own.id for own in kb.lookup(link.replace("_", " "), 1)), link)
        return link if known or rival == link else UNKNOWN

    return Passage(passage.document, list(map(label, passage.document.mentions, passage.links)))


def _fewer_hidden(passage: Passage, kb: KnowledgeBase, random: Random) -> Passage:
    """Articles link to obscurer entities than other texts name, so too many are missing."""
    dropped = {link for link in dict.fromkeys(passage.links) if random.random() > _HIDDEN}
    links = [UNKNOWN if own and own in dropped and own not in kb else own for own in passage.links]
    return Passage(passage.document, links)


def _common_words(texts: Texts) -> set[str]:
    """The words that are mostly written in lower case."""
    counts = Counter(word for own, _ in texts.pages + texts.fiction for word in own.words)
    return {
        word
        for word, count in counts.items()
        if word.islower() and count > counts[word.title()] + 2
    }


def _table(
    group: Sequence[Passage],
    whole: KnowledgeBase,
    packed: KnowledgeBase,
    listed: Sequence[list[str]],
    random: Random,
) -> Iterator[dict[str, str]]:
    """Some of the passages' entities, a few of their namesakes, and companies that they lack."""
    # Most tables list companies or people.
    wanted = random.choice([(), ("organization",), ("organization", "person")])
    pairs = [pair for own, links in group for pair in zip(own.mentions, links, strict=True)]
    named = {link: m.text for m, link in pairs if link and (m.type in wanted or not wanted)}
    described, chosen = random.random() < 0.5, dict[str, None]()
    for id, text in named.items():
        if (chance := random.random()) < 0.8:
            chosen[id] = None
        elif chance < 0.83:
            chosen |= dict.fromkeys(own.id for own in packed.lookup(text, 2)[1:] if own.id != id)
    for id in chosen:
        row = {"id": id, "name": id.replace("_", " ")}
        plain = _core.bare_key(id) == _core.alias_key(id)
        if plain and _is_company(packed, id) and random.random() < 0.6:
            row["name"] = f"{row['name'].partition(' (')[0]} {random.choice(LEGAL_FORMS)}"
        if described and id in whole:
            row["description"] = whole.entity(id).description
            row["aliases"] = named[id] if id in named and named[id].isupper() else ""
        if _core.alias_key(id):
            yield row
    taken = {_core.bare_key(own).partition(" ")[0] for _, own in pairs if own}
    for name, ticker, *_ in random.sample(listed, 300):
        if _core.bare_key(name).partition(" ")[0] not in taken:
            yield {"id": f"${ticker}", "name": name, "aliases": ticker if described else ""}


class _Lessons:
    def __init__(self) -> None:
        self.core, self.lexicon = _core.LinkLessons(), _core.Lexicon(bundled_lexicon())

    def add(self, group: Sequence[Passage], kb: KnowledgeBase, merged: Mapping[str, str]) -> None:
        def number(link: str | None) -> int:
            found = kb.core.find(merged.get(link, link)) if link else None
            return _core.UNKNOWN if link == UNKNOWN else _core.NIL if found is None else found

        corpus, types = _core.Corpus(), []
        for document, links in group:
            corpus.append(view(document, LAYERS), [list(map(number, links))])
            types.append([(m.type or "", m.confidence.get(TYPE, 1.0)) for m in document.mentions])
        config, tasks = Config().changed({"features": FEATURES}), [core_types.Task(LINK)]
        self.core.add(core_types.compiler(config, tasks, self.lexicon, kb.core, ()), corpus, types)


def train_linker(
    corpus: Sequence[Document],
    fiction: Sequence[Document],
    sources: Sources,
    work: Path,
    tagger: Model | None = None,
) -> _core.Weights:
    """The classifier, from a `corpus` with links, `fiction` with types, and the sample's pages.

    Any `tagger` will do that finds mentions and gives them the shipped models' types.
    """
    work.mkdir(parents=True, exist_ok=True)
    articles = passages.read_pages(sources.sample / "anchored-text.jsonl.xz")
    held = articles[::HELD_OUT]
    articles = [own for at, own in enumerate(articles) if at % HELD_OUT]
    # Most pages are about a season or a contest, and say little that is new.
    articles = sorted(articles, key=lambda own: any(map(str.isdigit, own[0])))[:_PAGES]
    whole = wikipedia.whole([work / "whole" if (work / "whole").is_dir() else sources.sample], work)
    # The sample's counts come from these pages, so that their every anchor would be known.
    unseen = {id: passages.anchor_counts(paragraphs) for id, paragraphs in articles + held}
    distil = partial(wikipedia.distil, whole, work / "packed", sources.companies, sources.texts)
    merged = _kept(work / "merged.pickle", partial(distil, unseen))
    packed = KnowledgeBase(work / "packed")
    texts = _kept(
        work / "texts.pickle",
        lambda: _tag(corpus, fiction, articles, packed, tagger or mtsp.load()),
    )

    lessons, random = _Lessons(), Random(2)
    common = _common_words(texts)
    pages = [_sure(own, packed, merged, common) for own in texts.pages]
    pages = [_fewer_hidden(own, packed, random) for own in pages]
    # Users' texts are short, and have little context to offer.
    cropped = partial(passages.cropped, random=random)
    natural = texts.corpus[: len(corpus)]
    lessons.add([*texts.corpus, *cropped(natural + texts.corpus), *texts.fiction], packed, merged)
    lessons.add([*pages[::2], *cropped(pages[1::2] + pages[::4])], packed, merged)
    lessons.add([*natural, *cropped(natural), *cropped(texts.fiction[::2])], whole, {})
    births = wikipedia.rows(sources.companies / "first-names.tsv.xz")
    commonest = sorted(births, key=lambda row: -sum(map(int, row[1:3])))[:_FIRST_NAMES]
    short = cropped([*texts.fiction, *natural, *texts.pages[::3]])
    ordinary = list(passages.renamed(short, [row[0].title() for row in commonest], random))
    lessons.add(ordinary, packed, merged)
    lessons.add(ordinary[::3], whole, {})
    listed = list(wikipedia.rows(sources.companies / "companies-sec.tsv.xz"))
    groups = [texts.corpus[at : at + 6] for at in range(0, len(texts.corpus), 3)]
    groups += [texts.pages[at : at + _TABLE] for at in range(0, len(texts.pages), _TABLE)]
    for group in groups:
        with TemporaryDirectory() as scratch:
            rows = {row["id"]: row for row in _table(group, whole, packed, listed, random)}
            (table := Path(scratch, "table.jsonl")).write_text(
                "\n".join(map(json.dumps, rows.values()))
            )
            varied = [*group[::2], *cropped(group[1::2])]
            lessons.add(varied, mtsp.kb.build(table, Path(scratch, "kb"), threads=1), {})
    weights = lessons.core.fit(TRAINING, 0)
    length, indices, values = weights.entries()
    np.savez_compressed(work / "linker.npz", length=length, indices=indices, values=values)
    return weights


def stored(path: Path) -> _core.Weights:
    """The classifier that `train_linker` left as linker.npz."""
    with np.load(path) as own:
        return _core.Weights(int(own["length"]), own["indices"], own["values"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("sample", type=Path)
    parser.add_argument("--companies", type=Path, required=True)
    parser.add_argument("--text", type=Path, nargs="+", default=[])
    parser.add_argument("--work", type=Path, required=True)
    own = parser.parse_args()
    corpora = Corpora(own.corpora)
    train_linker(
        corpora.gum, corpora.litbank, Sources(own.sample, own.companies, own.text), own.work
    )


if __name__ == "__main__":
    main()
