"""What stands in for an article's description: the noun that says what it is, and a few words."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from mtsp.document.phrases import word_set
from recipes.articles import Article

_WORD = re.compile(r"\b[a-z]{3,}\b")
_PHRASE_END = re.compile(
    r"[.;:]| ?, (?:an?|the|\w+(?:ed|ing|ly))\b"
    r"|,? (?:\w+(?:ed|ing|ly|ible) |(?:built|known|held|born|written|made|best|native) )*"
    r"(?:of|in|on|at|to|for|from|with|by|as|that|which|who|whose|where|between|near|within"
    r"|and the)\b"
)
_VAGUE = re.compile(r"^(?:an? |the )?(?:one|type|kind|species|genus|form|member|series|part) of ")
_EMPTY = word_set(
    "the and for was are were with from that which who whose has had have its his her their "
    "also known born former one two first not this these been into than other most more can "
    "such about between being both used based located named part list since until after during "
    "over under january february march april may june july august september october november "
    "december uncategorized currently formerly often usually commonly called general human "
    "people held played "
)


def kind(article: Article) -> str:
    """The noun that says what it is, or nothing."""
    definition = _VAGUE.sub("", article.definition)
    classes = [own for own in article.types[:1] if own[0].islower()]
    for phrase in filter(None, [definition, *classes]):
        noun = _PHRASE_END.split(phrase, maxsplit=1)[0].strip(" ,").rpartition(" ")[2]
        if noun == "human":
            return "person"
        if (
            noun.isalpha()
            and noun.islower()
            and len(noun) > 2
            and noun not in _EMPTY
            and not noun.endswith("ed")
        ):
            return noun
    return ""


def _words(texts: Iterable[str]) -> list[str]:
    return [word for word in _WORD.findall(" ".join(texts).lower()) if word not in _EMPTY]


def topics(articles: Sequence[Article]) -> list[list[str]]:
    """For each article, in alphabetical order, the most telling words of its description, of its
    classes, and of the titles of the pages around it. A better-known article gets more.
    """

    @cache
    def title(article: Article) -> frozenset[str]:
        return frozenset(_words([article.name, kind(article)]))

    all_votes, spread = [], Counter[str]()
    for own in articles:
        votes: dict[str, float] = {}
        for page in own.linked_from + own.links[:: len(own.links) // 12 + 1]:
            for word in title(page):
                votes[word] = votes.get(word, 0) + 0.4
        if own.description or own.types:
            for at, word in enumerate(_words([own.definition, *own.types[:4]])[:20]):
                votes[word] = votes.get(word, 0) + 1.5 - at / 40
        for word in _words([own.name]):
            votes.pop(word, None)
        all_votes.append(votes)
        spread.update(votes.keys())
    # A very rare word is seldom met, and has no vector.
    worth = {w: min(math.log(len(articles) / n + 1), 5.5) for w, n in spread.items() if n >= 8}
    found = []
    for own, votes in zip(articles, all_votes, strict=True):
        most = 10 if own.popularity >= 10 else 6 if own.popularity >= 3 else 3
        best = sorted((-count * worth[w], w) for w, count in votes.items() if w in worth)
        found.append(sorted(word for _, word in best[:most]))
    return found
