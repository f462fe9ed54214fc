"""The facts that a built knowledge base holds on each article, with one row for each entity."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mtsp import KnowledgeBase
from mtsp._core import alias_key, bare_key

MOST_READ = 1_500_000
"""Of a full dump, only the articles with the most links are read."""
SHORT_PAGE = 40
"""A page with more links shares this many votes among them, as most are from navigation boxes."""
LINKED_FROM = 6

COMPANY = re.compile(
    r"\b(compan(y|ies)|corporation|conglomerate|manufacturer|multinational|business|enterprise"
    r"|firm|bank|airline|retailer|automaker|chain)\b"
)
_QUALIFIED = re.compile(r"\((?!company)|, (?!Inc)")
_HISTORIC = re.compile(r" (?:was|were) an? ")
_INITIAL = re.compile(r"(?<=\w\w) [a-r] (?=\w\w)")
_BRACKETS = re.compile(r" ?\([^()]*\)")
_COPULA = re.compile(r" (?:is|was|are|were) ")
_NAME = r"[A-Z][\w.&'-]*(?: (?:(?:of|the|and|for|de|van|von|&|,|'s) )*[A-Z][\w.&'-]*)*"
_SUBJECT = re.compile(rf"(?:The )?({_NAME})(?: ?,|$)")
_KNOWN_AS = re.compile(
    rf"(?:(?:known|referred to|business|simply) as|officially) (?:the )?({_NAME})"
)
_ACRONYM = re.compile(r"[(;] ?(?:abbreviated (?:as )?)?([A-Z][A-Z&]{1,6}) ?[),;]")


@dataclass(slots=True, eq=False)
class Article:
    id: str
    name: str
    wikidata: str
    description: str
    types: list[str]
    popularity: float
    """About how many pages link to it or name it."""
    disambiguation: bool
    links: list["Article"] = field(default_factory=list)
    linked_from: list["Article"] = field(default_factory=list)
    """A few of the shortest pages that link to it."""
    anchors: dict[str, int] = field(default_factory=dict)
    """How often each key links to it."""

    @property
    def is_stub(self) -> bool:
        """Whether only its title is known, so that it may be a redirect."""
        return not (self.description or self.wikidata or self.types or self.links)

    @property
    def is_company(self) -> bool:
        return bool(COMPANY.search(" ".join([self.definition[:90], *self.types[:3]])))

    @property
    def definition(self) -> str:
        """What follows the copula of its description, or all of one without a copula."""
        return _COPULA.split(_unbracketed(self.description), maxsplit=1)[-1]

    def other_names(self) -> Iterator[str]:
        """The keys of the names that its description gives it."""
        if copula := _COPULA.search(self.description):
            subject = self.description[: copula.start()]
            plain = _unbracketed(subject).strip()
            found = [full[1]] if (full := _SUBJECT.match(plain)) else []
            yield from map(alias_key, found + _KNOWN_AS.findall(plain) + _ACRONYM.findall(subject))


def _unbracketed(text: str) -> str:
    return _BRACKETS.sub("", _BRACKETS.sub("", text)) if "(" in text else text


Anchors = Mapping[str, Counter[tuple[str, str]]]
"""For some pages, how often each has a key as the text of a link to an id."""


def read(kb: KnowledgeBase, unseen: Anchors) -> list[Article]:
    """The articles, as if nobody had counted the links of the pages `unseen`."""
    numbers: Sequence[int] = range(len(kb))
    if len(kb) > MOST_READ:
        numbers = sorted(numbers, key=lambda at: -kb.core.entity(at)["inlinks"])[:MOST_READ]
    numbered, targets = {}, {}
    for number in numbers:
        own = kb.core.entity(number)
        numbered[number] = Article(
            *(own["id"], own["name"], own["wikidata"], own["description"], own["types"]),
            *(own["inlinks"], own["is_disambiguation"] or "may refer to" in own["description"]),
        )
        if own["outlinks"]:
            targets[number] = len(own["outlinks"])
    by_id = {article.id: article for article in numbered.values()}
    for number in sorted(targets, key=targets.__getitem__):
        page = numbered[number]
        links = [by_id[id] for id in kb.core.entity(number)["outlinks"] if id in by_id]
        seen = page.id not in unseen
        discount = max(0, 1 - SHORT_PAGE / targets[number]) if seen else 1
        for target in links:
            target.popularity -= discount
            if seen and len(target.linked_from) < LINKED_FROM:
                target.linked_from.append(page)
        page.links = links[:300] if seen else []
    uncounted = Counter[tuple[str, str]]()
    for anchors in unseen.values():
        uncounted.update(anchors)
    for key, number, count in kb.core.anchors():
        article = numbered.get(number)
        if article and (count := count - uncounted.get((key, article.id), 0)) > 0:
            article.anchors[key] = count
    return list(numbered.values())


def _standing(article: Article) -> tuple[bool, float, int]:
    opens = article.description.removeprefix("The ").startswith(article.name.partition(" (")[0])
    votes = (article.popularity + 1) * (2 if opens else 1) * (3 if article.types else 1)
    return (
        bool(article.wikidata),
        0 if article.name.startswith("List of") else votes,
        len(article.id),
    )


def _alike(own: Article, other: Article) -> bool:
    """Whether two articles that share a name may be one, as it was in different years."""
    if (own.wikidata and other.wikidata) or "born" in own.description + other.description:
        return False
    words, theirs = (set(alias_key(each.definition).split()[:14]) for each in (own, other))
    if len(words & theirs) >= max(6, 0.6 * min(len(words), len(theirs))):
        return bool(own.types or other.types)
    qualified = any(_QUALIFIED.search(each.name) for each in (own, other))
    same = (own.is_company and other.is_company) or "country" in words & theirs
    return same and not qualified and not _HISTORIC.search(own.description + other.description)


def _duplicates(articles: list[Article]) -> Iterator[tuple[Article, Article]]:
    """Pairs of a row that is probably a redirect, and its target. The surest come first."""
    groups: defaultdict[str, list[Article]] = defaultdict(list)
    named: defaultdict[str, list[Article]] = defaultdict(list)
    companies: defaultdict[str, list[Article]] = defaultdict(list)
    linked: dict[str, tuple[int, Article]] = {}
    totals = Counter[str]()
    for own in articles:
        groups[own.wikidata].append(own)
        if len(own.description) > 60 and _COPULA.search(own.description):
            groups[own.description].append(own)
        for key, count in own.anchors.items():
            totals[key] += count
            if not own.is_stub and count > linked.get(key, (0,))[0]:
                linked[key] = count, own
        if not own.is_stub:
            for key in {
                alias_key(own.name),
                *own.other_names(),
                _INITIAL.sub(" ", alias_key(own.name)),
            }:
                named[key].append(own)
            if own.is_company:
                companies[bare_key(own.name.partition(" (")[0])].append(own)
    del groups[""]
    for group in groups.values():
        if len(group) > 1:
            best = max(group, key=_standing)
            yield from ((own, best) for own in group if own.wikidata in ("", best.wikidata))
    for key, namesakes in named.items():
        if 1 < len(namesakes) < 12 and any(alias_key(own.name) == key for own in namesakes):
            best = max(namesakes, key=_standing)
            others = (own for own in namesakes if own is not best and not own.name.isupper())
            yield from ((own, best) for own in others if _alike(own, best))
    titled = {own.name: own for own in articles if not own.is_stub}
    for stub in (own for own in articles if own.is_stub and "(" not in own.name):
        key, bare = alias_key(stub.name), bare_key(stub.name)
        legal = key.startswith(f"{bare} ") and not key.endswith(("group", "holdings", " s", "r"))
        namesakes = named.get(key) or named.get(key.replace("isation", "ization"), [])
        if pair := _named(stub, namesakes or (companies.get(bare, []) if legal else [])):
            yield pair
        place, _, region = stub.name.partition(", ")
        if region and place in titled and region in titled[place].definition:
            yield stub, titled[place]
        count, target = linked.get(key, (0, stub))
        if count >= max(2, 0.35 * (totals[key] - stub.anchors.get(key, 0))) and _shortens(
            stub, target
        ):
            yield stub, target


def _named(stub: Article, namesakes: list[Article]) -> tuple[Article, Article] | None:
    """The merge of a stub with the one well-known article that has its title as a name."""
    most = max((own.popularity for own in namesakes), default=0)
    if len(namesakes := [own for own in namesakes if 4 * own.popularity >= most]) != 1:
        return None
    key, (only,) = alias_key(stub.name), namesakes
    respelt = key == alias_key(only.name)
    if " " not in key:
        sure = only.popularity > stub.popularity and respelt != stub.name.isupper()
        return (stub, only) if sure and not _QUALIFIED.search(only.name) else None
    if respelt and not only.wikidata and stub.popularity > only.popularity:
        return only, stub
    return (stub, only) if respelt or not _QUALIFIED.search(only.name) else None


def _shortens(stub: Article, target: Article) -> bool:
    """Whether a title that mostly links to `target` is its name, and not that of a subtopic."""
    if target.popularity <= 2 * stub.popularity or "(" in target.name or target.name[0].isdigit():
        return False
    words, theirs = alias_key(stub.name).split(), alias_key(target.name).split()
    initials = "".join(word[0] for word in target.name.split() if word[0].isupper()).lower()
    famous = target.popularity > 6 * max(stub.popularity, 3) and len(words) > 1
    shared = len(set(words) & set(theirs))
    if stub.name.isupper():
        return "".join(words) == initials
    short = shared == len(words) and (shared == 1 or target.name.startswith(f"{stub.name},"))
    return short or (famous and shared > 1)


def merge(articles: list[Article]) -> tuple[list[Article], dict[str, str]]:
    """One row for each entity, and the id that each other row's id has become."""
    merged: dict[Article, Article] = {}

    def final(article: Article) -> Article:
        while article in merged:
            article = merged[article]
        return article

    for own, target in list(_duplicates(articles)):
        if own not in merged and (target := final(target)) is not own:
            merged[own] = target
            target.popularity += own.popularity
            target.description = target.description or own.description
            target.types, target.links = target.types or own.types, target.links or own.links
            target.linked_from = (target.linked_from + own.linked_from)[:LINKED_FROM]
            for key, count in ({alias_key(own.name): 2} | own.anchors).items():
                target.anchors[key] = target.anchors.get(key, 0) + count
    kept = [own for own in articles if own not in merged]
    for own in kept:
        if own.links:
            own.links = [final(link) if link in merged else link for link in own.links]
    return kept, {own.id: final(own).id for own in merged}
