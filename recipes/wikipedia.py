"""Make the knowledge base that ships as `wikipedia`.

    python -m recipes.wikipedia SOURCE... [--companies FOLDER] [--text FILE...] [--out FOLDER]

SOURCE is what `mtsp kb build` takes, such as the sample or the dumps, or what it has built.
FOLDER holds companies-sec.tsv.xz and companies-world.tsv.xz. Each FILE is JSON Lines with `text`,
in which names are counted.
"""

import argparse
import gc
import json
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import mtsp
from mtsp import KnowledgeBase, _core
from mtsp._core import alias_key, bare_key
from mtsp.atomic import replace_folder
from mtsp.kb.store import SHIPPED
from recipes.articles import Anchors, Article, merge, read
from recipes.topics import kind, topics

ENTITIES = 395_000
SITE = "https://en.wikipedia.org/wiki/"
CREDITS = """\
Titles, names, counts, classes and topic words are from the English Wikipedia (CC BY-SA 4.0) and
Wikidata (CC0), by their contributors. This knowledge base is under CC BY-SA 4.0.

The sample of them was merged from the extracts in WikiTableQuestions, OTT-QA, Wikispeedia, CoDEx,
FB15k's Wikidata map, the lists of vital articles and three small crawls.
Companies' names and tickers: the US Securities and Exchange Commission (public domain), through
sec-cik-mapper by Jad Chaar (MIT), and FinanceDatabase by Jeroen Bouma (MIT).
Names were also counted in Wikinews (CC BY 2.5), OneStopEnglish by Vajjala and Lucic, Earnings-21
and -22 by Rev.com (both CC BY-SA 4.0), the Open American National Corpus, and State of the Union
addresses (public domain).
"""
_RUN = re.compile(r"(?<=[a-z,] )[A-Z][\w&-]+(?: (?:of |and |& )?[A-Z][\w&-]+)*")
_SELDOM_NAMED = re.compile(
    r"\d{4}\b|Lists? of |.* (?:at|in) the \d{4}|.*\((?:identifier|season \d+)\)"
)


def rows(path: Path) -> Iterator[list[str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        next(lines)
        yield from (line.rstrip("\n").split("\t") for line in lines)


def _texts(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
            yield from (json.loads(line)["text"] for line in lines)


def _count_names(articles: Sequence[Article], texts: Iterable[str]) -> None:
    """A sample has the links of few pages, so a text that names an article counts as one too."""
    named, common = Counter[str](), Counter[str]()
    for at, text in enumerate(
        chain(texts, (own.definition for own in articles if own.description))
    ):
        named.update(set(_RUN.findall(text)))
        if at % 4 == 0:
            common.update(set(text.split()))
    for own in articles:
        name = own.name
        # A capital alone does not make "Board" or "Paul" the article of that title.
        sure = " " in name or (not own.is_stub and 8 * common[name.lower()] < named[name])
        own.popularity += named[name] ** 0.8 if sure else 0


def _add_companies(articles: Sequence[Article], folder: Path) -> None:
    """A listed company is better known than its links say, and goes by its ticker."""
    tickers = {
        bare_key(name): ""
        for name, *_, size in rows(folder / "companies-world.tsv.xz")
        if size in ("Mid Cap", "Large Cap", "Mega Cap")
    }
    for name, ticker, *_ in rows(folder / "companies-sec.tsv.xz"):
        key = bare_key(name.partition("/")[0])
        tickers[key] = min(tickers.get(key) or ticker, ticker, key=len)
    found: defaultdict[str, list[Article]] = defaultdict(list)
    for own in articles:
        if (key := bare_key(own.name.removesuffix(" (company)"))) in tickers:
            legal = not alias_key(own.name).endswith((key, " s"))
            if own.is_company or (not own.description and (legal or " " in key)):
                found[key].append(own)
    for key, namesakes in found.items():
        own = max(namesakes, key=lambda own: (own.is_company, own.popularity))
        own.popularity += 15
        own.types = ["company", *own.types]
        own.anchors[key] = own.anchors.get(key, 0) + 4
        if len(tickers[key]) > 1:
            own.anchors.setdefault(tickers[key].lower(), 1)


def _usefulness(article: Article) -> float:
    known = article.popularity + bool(article.description) + 0.5 * len(article.anchors)
    return known / (8 if _SELDOM_NAMED.match(article.name) else 1) - len(article.name) / 25


def _aliases(articles: Sequence[Article]) -> dict[str, list[tuple[int, Article]]]:
    """Each key's commonest entities, without anchors such as "2010" and "the final"."""
    keys: defaultdict[str, list[tuple[int, Article]]] = defaultdict(list)
    for own in articles:
        title = alias_key(own.name)
        given = dict.fromkeys(own.other_names(), 2) if own.popularity >= 2.5 else {}
        for key, count in (given | own.anchors).items():
            words = key.split()
            alike = not set(words).isdisjoint(title.split()) or (len(key) < 7 and " " not in key)
            if 0 < len(words) <= 6 and not key[0].isdigit() and (alike or count > 1):
                keys[key].append((count, own))
    for key, found in keys.items():
        if len(found) > 1:
            found.sort(key=lambda pair: (-pair[0], -pair[1].popularity))
            keys[key] = [pair for pair in found[:8] if 50 * pair[0] >= found[0][0]]
    return keys


def _write(articles: Sequence[Article], folder: Path) -> None:
    def table(name: str, header: str, lines: Iterable[str]) -> None:
        (folder / name).write_text("\n".join([header, *lines, ""]), encoding="utf-8")

    aliases = _aliases(articles)
    table(
        "entities.tsv",
        "id\twikidata\tinlinks\ttypes",
        (f"{a.id}\t{a.wikidata}\t{max(round(a.popularity), 0)}\t{kind(a)}" for a in articles),
    )
    table(
        "aliases.tsv",
        "alias\tid\tcount",
        (f"{key}\t{own.id}\t{count}" for key, found in aliases.items() for count, own in found),
    )
    # A link helps only to tell namesakes apart.
    ambiguous = {own for found in aliases.values() if len(found) > 1 for _, own in found}
    targets: defaultdict[Article, list[str]] = defaultdict(list)
    kept = set(articles)
    for own in filter(ambiguous.__contains__, articles):
        around = dict.fromkeys(page for page in own.linked_from + own.links if page in kept)
        for page in sorted(around, key=lambda page: -min(page.popularity, 300))[:8]:
            if page.popularity >= 3:
                targets[own].append(page.id)
    table("links.tsv", "id\ttargets", (f"{a.id}\t{'|'.join(ids)}" for a, ids in targets.items()))


def distil(
    whole: KnowledgeBase,
    out: Path,
    companies: Path | None = None,
    texts: Iterable[Path] = (),
    unseen: Anchors | None = None,
) -> dict[str, str]:
    """Pack the most useful of `whole` into `out`. Returns the id that each merged id has become."""
    articles, merged = merge([own for own in read(whole, unseen or {}) if not own.disambiguation])
    if unseen:
        # The entities that only those pages knew are as unknown as a new text's would be.
        targets = {id for anchors in unseen.values() for _, id in anchors}
        articles = [a for a in articles if a.popularity > 0 or not a.is_stub or a.id not in targets]
    for own in articles:
        # Someone listed the articles that have classes, as vital or as worth a benchmark's while.
        listed = any(kind[0].isupper() for kind in own.types)
        own.popularity = max(own.popularity, 0) + (12 if listed else 6 if own.wikidata else 0)
    _count_names(articles, _texts(texts))
    if companies is not None:
        _add_companies(articles, companies)
    articles = sorted(articles, key=_usefulness, reverse=True)[:ENTITIES]
    words = dict(zip((own.id for own in articles), topics(articles), strict=True))
    with TemporaryDirectory() as scratch, replace_folder(out, _core.KB_MANIFEST, ["*"]) as folder:
        (source := Path(scratch, "source")).mkdir()
        _write(articles, source)
        built = mtsp.kb.build(source, Path(scratch, "built"), threads=1)
        (folder / "CREDITS.txt").write_text(CREDITS, encoding="utf-8", newline="\n")
        built.core.pack([words[id] for id in built], SITE, folder)
    return merged


def whole(sources: Sequence[Path], scratch: Path) -> KnowledgeBase:
    """The knowledge base of the sources, which is built in `scratch` unless it is one already."""
    if (sources[0] / _core.KB_MANIFEST).is_file():
        return KnowledgeBase(sources[0])
    return mtsp.kb.build(sources, scratch / "whole")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--companies", type=Path)
    parser.add_argument("--text", type=Path, nargs="+", default=[])
    parser.add_argument("--out", type=Path, default=SHIPPED["wikipedia"])
    arguments = parser.parse_args()
    gc.disable()  # Millions of objects are made, and none is garbage.
    with TemporaryDirectory() as scratch:
        kb = whole(arguments.sources, Path(scratch))
        merged = distil(kb, arguments.out, arguments.companies, arguments.text)
    size = sum(file.stat().st_size for file in arguments.out.iterdir())
    print(f"{len(KnowledgeBase(arguments.out)):,} entities, {len(merged):,} merged, {size:,} bytes")


if __name__ == "__main__":
    main()
