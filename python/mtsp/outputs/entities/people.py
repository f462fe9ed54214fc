"""What a text says of a person that could tell two of one name apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mtsp.document import Mention
from mtsp.document.names import Name
from mtsp.document.phrases import (
    CONJUNCTIONS,
    PREPOSITIONS,
    RELATIVES,
    Grammar,
    Phrase,
    word_set,
    words_of,
)

# One person is often called by several words of a field, and seldom by those of two.
_FIELDS = {
    "politics": "politician senator sen congressman congresswoman representative rep mp lawmaker "
    "legislator minister premier chancellor governor gov mayor councillor councilman ambassador "
    "diplomat democrat republican",
    "business": "ceo cfo coo cto executive founder co-founder businessman businesswoman banker "
    "entrepreneur investor billionaire tycoon financier trader analyst",
    "sport": "athlete player footballer striker midfielder defender goalkeeper winger quarterback "
    "pitcher batsman bowler cricketer golfer boxer cyclist swimmer sprinter coach",
    "arts": "actor actress singer songwriter musician guitarist drummer pianist violinist rapper "
    "composer artist painter sculptor comedian filmmaker dancer",
    "letters": "writer author novelist poet playwright journalist reporter editor columnist",
    "medicine": "physician surgeon cardiologist pediatrician oncologist psychiatrist gp",
    "law": "lawyer attorney barrister solicitor prosecutor judge magistrate",
    "science": "professor prof scientist researcher lecturer physicist chemist biologist "
    "mathematician economist historian philosopher astronomer",
    "church": "priest pastor bishop archbishop cardinal pope rabbi imam vicar reverend rev",
    "forces": "soldier colonel col admiral lieutenant lt sergeant sgt gen detective constable",
}
_FIELD_OF = {word: field for field, words in _FIELDS.items() for word in words.split()} | {
    trade: trade
    for trade in word_set(
        "accountant architect baker butcher carpenter chef dentist electrician engineer farmer "
        "firefighter librarian mechanic nurse pharmacist pilot plumber teacher"
    )
}
_GENDER_OF = dict.fromkeys(words_of("He") | word_set("mr sir lord uncle"), "m") | dict.fromkeys(
    words_of("She") | word_set("mrs ms miss dame lady madame aunt"), "f"
)
_TITLES = word_set(
    "mr mrs ms miss mx dr doctor sir dame lord lady madame aunt uncle captain capt general major "
    "inspector president chairman chairwoman chief director secretary officer spokesman "
    "spokeswoman manager leader"
) | frozenset(_FIELD_OF)
# Anybody may be one of these beside whatever else they are.
_ANYBODY = _TITLES | word_set(
    "man woman boy girl person child son daughter father mother brother sister husband wife widow "
    "friend neighbour neighbor resident native citizen member head boss owner employee worker "
    "official expert veteran student graduate candidate winner victim witness suspect fan star "
    "figure critic supporter activist partner colleague one first last former latter chair"
)
_RANKS = _TITLES | word_set("the king queen prince princess duke duchess earl count countess")
_ORIGINS = word_set("of from")
_EPITHETS = word_set("dear dearest poor")
_SUFFIXES = word_set("jr sr ii iii iv")
_ENDS = word_set(', . ; : ( ) — – -- ! ? " “ ”') | RELATIVES | {"", "said", "says"}
_LONGEST = 14
"""Tokens in a description."""
_READ = 8
"""How many of a chain's names and descriptions are read."""


class Titled(NamedTuple):
    """A person's name, apart from what stands around it."""

    title: str
    name: str
    suffix: str
    label: str
    """As a table shows it. A surname alone keeps its title: Mr. Lane is not Mrs. Lane."""


def titled(written: str) -> Titled:
    """Splits "Norvik CEO Ada Lane Jr." and "Mrs. Lane". A middle name may look like a title."""
    words = written.replace(",", " ").split() or [written]
    while len(words) > 1 and words[0].lower() in _EPITHETS:
        del words[0]
    keys = [word.lower().rstrip(".") for word in words]
    # "Ada Lane of Leeds" ends before "of", as "Joan of Arc" and "Senator for Ohio Ada Lane" do not.
    for at in range(2, len(keys)):
        if keys[at] in _ORIGINS and _RANKS.isdisjoint(keys[at - 2 : at]):
            words, keys = words[:at], keys[:at]
            break
    end = len(words) - (len(words) > 1 and keys[-1] in _SUFFIXES)
    start = max((at + 1 for at in range(end - 2) if keys[at] in _TITLES), default=0)
    if start == end - 2 and keys[start] in _TITLES and (not start or keys[start] not in _FIELD_OF):
        start += 1
    label = " ".join(words[start - (start and end - start == 1) :])
    title = keys[start - 1] if start else ""
    return Titled(title, " ".join(words[start:end]), "".join(keys[end:]), label)


class Profile(NamedTuple):
    """What is said of a person. Each set is empty where nothing is."""

    marks: frozenset[tuple[str, str]] = frozenset()
    """What the name itself shows: a middle initial, a suffix, a title's gender."""
    genders: frozenset[str] = frozenset()
    """By the pronouns."""
    fields: frozenset[str] = frozenset()
    """Of work."""
    anchors: frozenset[str] = frozenset()
    """The names in their descriptions: employers, towns."""
    decades: frozenset[int] = frozenset()
    """Of age, with the neighbouring ones."""

    def __or__(self, other: "Profile") -> "Profile":
        return Profile(
            self.marks | other.marks,
            self.genders | other.genders,
            self.fields | other.fields,
            self.anchors | other.anchors,
            self.decades | other.decades,
        )


def gender(grammar: Grammar, chain: Sequence[Mention]) -> str | None:
    """That of most of the chain's pronouns."""
    words = (grammar.word(mention.start) for mention in chain if mention.end - mention.start == 1)
    counts = Counter(map(_GENDER_OF.get, words))
    return None if counts["m"] == counts["f"] else max("m", "f", key=counts.__getitem__)


def _description(grammar: Grammar, start: int) -> range:
    tokens = range(start, start + _LONGEST)
    return range(start, next((at for at in tokens if grammar.word(at) in _ENDS), tokens.stop))


def _after(grammar: Grammar, at: int) -> range:
    """The description that follows a name: ", a plumber in Leeds", "is a plumber", "of Leeds"."""
    word = grammar.word(at)
    if word in (",", "(", "is", "was") and grammar.word(at + 1) in ("a", "an", "the"):
        return _description(grammar, at + 1)
    described = _description(grammar, at + (word == ","))
    if word == "," and any(grammar.word(own) in _TITLES for own in described[:2]):
        # ", Senator Lane" is the next person of a list.
        is_name = all(map(grammar.is_proper, described[:2]))
        return range(0) if is_name else described
    if described and grammar.word(described[0]) in _ORIGINS:
        lower = (own for own in described[1:] if not grammar.is_proper(own))
        return range(described.start, next(lower, described.stop))
    return range(0)


def _before(grammar: Grammar, at: int) -> range:
    """The titles before a name, with the name before them: "Norvik chief executive"."""
    start = at
    while at - start < 4 and grammar.word(start - 1).rstrip(".") in _TITLES:
        start -= 1
    while start < at and 0 < start > at - 7 and grammar.is_proper(start - 1):
        start -= 1
    return range(start, at)


def _fields(grammar: Grammar, tokens: range) -> Iterator[str]:
    """Those of the nouns before any preposition: "a lawyer for the singer" is no singer."""
    words: list[str] = []
    for at in tokens:
        if (word := grammar.word(at).rstrip(".")) in PREPOSITIONS or word == "'s":
            if word != "'s":
                break
            words.clear()
        words.append(word)
    known = [_FIELD_OF[word] for word in words if word in _FIELD_OF]
    yield from known
    is_plain = len(words) > 1 and words[0] in ("a", "an") and CONJUNCTIONS.isdisjoint(words)
    if is_plain and not known and words[-1].isalpha() and words[-1] not in _ANYBODY:
        yield words[-1]


def _anchors(grammar: Grammar, tokens: range) -> Iterator[str]:
    run: list[str] = []
    for at in [*tokens, -1]:
        if at >= 0 and grammar.is_proper(at) and grammar.word(at).rstrip(".") not in _TITLES:
            run.append(grammar.word(at))
        elif run:
            if name := Name.of(" ".join(run), None):
                yield " ".join(name.core)
            run = []


def _name_start(grammar: Grammar, phrase: Phrase) -> int:
    first = titled(grammar.text(phrase.start, phrase.end)).name.lower()
    tokens = range(phrase.start, phrase.end)
    return next((at for at in tokens if first.startswith(grammar.word(at))), phrase.start)


def profile(
    grammar: Grammar, chain: Sequence[Mention], names: Sequence[Phrase], own: Titled, name: Name
) -> Profile:
    """What a document says of the person of a chain, who has the name `own`."""
    described, decades = list[range](), set[int]()
    for phrase in names[:_READ]:
        start = _name_start(grammar, phrase)
        end = next(
            (at for at in range(start, phrase.end) if grammar.word(at) in _ORIGINS), phrase.end
        )
        before, age, after = map(grammar.word, range(end, end + 3))
        if before in (",", "(") and after in (",", ")") and age.isdecimal() and len(age) < 3:
            decades |= {(int(age) - 4) // 10, (int(age) + 4) // 10}
            end += 2
        described += _after(grammar, end), _before(grammar, start)
    named = {id(phrase.mention) for phrase in names}
    nouns = [m for m in chain if m.end - m.start > 1 and id(m) not in named][:_READ]
    described += (range(noun.start, min(noun.end, noun.start + _LONGEST)) for noun in nouns)
    marks = {
        "middle": name.words[1][0] if len(name.words) > 2 else "",
        "suffix": own.suffix,
        "gender": _GENDER_OF.get(own.title, ""),
    }
    return Profile(
        frozenset(mark for mark in marks.items() if mark[1]),
        frozenset(filter(None, [marks["gender"] or gender(grammar, chain)])),
        frozenset(field for tokens in described for field in _fields(grammar, tokens)),
        frozenset(anchor for tokens in described for anchor in _anchors(grammar, tokens)),
        frozenset(decades),
    )
