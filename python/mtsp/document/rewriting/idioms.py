"""Pronouns that refer to nothing, or that sit in a turn of phrase which no noun fits."""

import re

from mtsp.document.phrases import AUXILIARIES, COPULAS, THIRD_PERSON, Grammar, word_set

_WEATHER = word_set(
    "rain rains rained raining snow snows snowed snowing hailed hailing drizzled drizzling "
    "thundered sunny windy foggy cloudy rainy stormy noon midnight dawn dusk"
)
_RAISING = word_set(
    "seem seems seemed appear appears appeared happens happened turns turned follows matters "
    "mattered looks looked sounds sounded feels felt occurred"
)
_CLAUSE_OPENERS = word_set("that whether how why what if like though")
# What is said of a clause or a deed, and hardly ever of a thing that a clause then follows.
_JUDGEMENTS = word_set(
    "clear unclear obvious evident apparent true likely unlikely possible impossible probable "
    "important essential vital crucial necessary unnecessary surprising strange odd known unknown "
    "said thought believed estimated reported expected assumed hoped argued noted agreed rumoured "
    "rumored alleged claimed understood worth fair unfair shame pity wonder coincidence"
)
_EASE = word_set(
    "easy easier hard harder difficult tough good better best nice great safe wise useful helpful "
    "fun wrong right common rare illegal legal"
)
_OBJECT_OPENERS = word_set("the a an my our your his her their them him me us you that how what")
_DEGREES = word_set(
    "not n't also still now very so too quite rather really pretty more most less much often "
    "always never widely generally well a an no been be"
)
_BETWEEN = (AUXILIARIES | _DEGREES) - {"has", "have", "had"} | word_set("seems seemed became")
_BE = "(?:is|'s|was|has been|'s been|had been|will be|'ll be|would be|'d be)(?: not| n't)?"
_STOP = r"[^\w\s']"
_PLAIN = r"(?: [\w']+)"
# Each is matched in the words around the pronoun, which is written IT.
_IDIOMS = re.compile(
    "|".join(
        rf"\b{pattern} "
        for pattern in (
            "(?:damn|darn|dang|worth|so be|come to think of|(?:keep|keeps|kept|keeping) at) IT",
            f"(?:go for|let 's face|that 's|that is|n't help|not help|get on with) IT {_STOP}",
            "(?:believe|like) IT or not",
            "(?:take|takes|took|taking) IT (?:easy|upon)",
            r"call\w* IT (?:quits|a day|a night)",
            "hit(?:s|ting)? IT off",
            "(?:make|makes|made|making) IT (?:big|through)",
            "(?:cut|cuts|cutting) IT (?:fine|close)",
            "when IT (?:comes|came) to",
            f"as IT (?:were|happens|happened|stands) {_STOP}",
            "what IT (?:is|'s) worth",
            "how (?:is|'s) IT going",
            f"IT (?:all )?depends {_STOP}",
            "IT all",
            # The true subject comes last.
            f"IT (?:(?:will|would|may|might|can|could) take|takes|took){_PLAIN}{{1,5}} to",
            "IT (?:(?:makes|made) (?:no )?sense|helps|pays|hurts) to",
            "IT (?:does|did) (?:not|n't) matter (?:wh[a-z]+|how|if|that)",
            r"IT \w+(?:s|ed) (?:me|us) that",
            f"IT {_BE} (?:up to{_PLAIN}{{1,3}}|too late|too early|too soon) to",
            f"IT {_BE}{_PLAIN}{{1,3}} since",
            f"IT {_BE}{_PLAIN}{{1,3}} who",
            f"IT {_BE} (?:in|on|only|until|because|then|here|there){_PLAIN}{{0,4}} that",
            rf"IT {_BE}(?: about| almost| nearly)? [\d:.]+ [ap]\.?m\.?",
        )
    )
)
_OWNED_IN_IDIOMS = word_set("entirety infancy")
_EFFORTS = word_set("do does did doing done try tries tried trying")


def is_fixed(grammar: Grammar, token: int) -> bool:
    """Whether the pronoun is part of a tag question, "he or she", "on its own" or the like."""
    word, before, after = (grammar.word(token + step) for step in (0, -1, 1))
    verb = token - 2 if before in ("n't", "not") else token - 1
    asks = grammar.word(verb) in AUXILIARIES or grammar.word(verb).endswith("n't")
    paired = any(
        grammar.word(token + step) in ("or", "/") and grammar.word(token + 2 * step) in THIRD_PERSON
        for step in (-1, 1)
    )
    return (
        grammar.relation(token) == "expl"
        or (asks and grammar.word(verb - 1) == "," and after in ("?", "not", ".", ","))
        or (word == "them" and after in ("all", "both"))
        or (word in ("he", "she", "they") and after == "who")
        or (after == "own" and before in ("on", "of"))
        or paired
    )


def is_empty(grammar: Grammar, token: int) -> bool:
    """Whether the pronoun is a dummy or idiomatic one, whatever chain it was put in."""
    word, before, after = (grammar.word(token + step) for step in (0, -1, 1))
    if word != "it":
        return (before == "in" and after in _OWNED_IN_IDIOMS) or (
            before in _EFFORTS and after in ("best", "utmost") and not _is_noun(grammar, token + 2)
        )
    around = ("IT" if at == token else grammar.word(at) for at in range(token - 4, token + 10))
    if _IDIOMS.search(" ".join([*around, ""])):
        return True
    at = token + 1
    while at < token + 6 and grammar.word(at) in _BETWEEN and not _opens_clause(grammar, at + 1):
        at += 1
    said, then = grammar.word(at), grammar.word(at + 1)
    copula = any(grammar.word(own) in COPULAS for own in range(token + 1, at))
    return (
        said in _WEATHER
        or (said == "time" and copula and then in ("to", "for"))
        or then == "o'clock"
        or (said in _RAISING and _opens_clause(grammar, at + 1 + (then in ("out", "as"))))
        or (said in _JUDGEMENTS and _is_extraposed(grammar, at + 1, copula))
        or (said in _EASE and _has_own_object(grammar, at + 1))
    )


def _is_noun(grammar: Grammar, token: int) -> bool:
    return grammar.upos(token) in ("NOUN", "ADJ")


def _opens_clause(grammar: Grammar, token: int) -> bool:
    """As in "it seems that" and "it looks like we won", but not "it looks like a cat"."""
    word, after = grammar.word(token), grammar.word(token + 1)
    if word == "like":
        return after in ("i", "we", "you", "he", "she", "they", "there", "it")
    return word in _CLAUSE_OPENERS


def _is_extraposed(grammar: Grammar, token: int, copula: bool) -> bool:
    """Whether the true subject follows. "It is likely to fail" and "it said that" have theirs."""
    said, word = grammar.word(token - 1), grammar.word(token)
    if word == "to":
        raising = said in ("likely", "unlikely", "said", "thought", "known") or said.endswith("ed")
        return not raising and (grammar.word(token + 1) not in _OBJECT_OPENERS)
    is_verb = said in ("said", "thought") or said.endswith("ed")
    return word in _CLAUSE_OPENERS and word != "like" and (copula or not is_verb)


def _has_own_object(grammar: Grammar, token: int) -> bool:
    """In "it is hard to read" the pronoun is what is read, but not in "it is hard to read this"."""
    if grammar.word(token) == "for":
        token += 2 + (grammar.word(token + 1) in ("the", "a", "an"))
    return grammar.word(token) == "to" and (
        grammar.word(token + 2) in _OBJECT_OPENERS or _is_noun(grammar, token + 2)
    )
