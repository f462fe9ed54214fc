"""Short invented texts with their labels, from the patterns in `invented.toml`.

They show what the corpora have little of: short texts, business news with its datelines and
tickers, unknown names, namesakes, groups and dialogue. All of it is model-written.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from mtsp import Document
from mtsp.document.text import from_text
from mtsp.learn.networks.lessons import QUOTATION
from recipes.augment import Names

_SOURCE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PATTERNS: dict[str, list[str]] = _SOURCE["patterns"]
WORDS: dict[str, list[str]] = {name: listed.split(",") for name, listed in _SOURCE["words"].items()}
_PRONOUNS = {
    "m": ("he", "him", "his", "himself"),
    "f": ("she", "her", "her", "herself"),
    "n": ("it", "it", "its", "itself"),
    "p": ("they", "them", "their", "themselves"),
}
_KINDS = {"people": 32, "strangers": 8, "neutral": 12, "news": 26, "dialogue": 16, "things": 6}
"""How often each kind of text is written. Strangers may be known only by their pronouns, and a
neutral text is about someone who goes by "they".
"""
_MARKUP = re.compile(r'\{(\w)(?::([^}]*))?\}|\[(\w)("?) |(\])|([^{\[\]]+)')


@dataclass(eq=False)
class Entity:
    type: str
    gender: str
    first: str
    """How it is introduced. It may hold markup."""
    later: list[str]
    described: list[str] = field(default_factory=list)
    """Words that fit it only while it is the latest subject of its type."""
    ticker: str = ""
    known: bool = False


class Story:
    """One text, written pattern by pattern."""

    def __init__(self, names: Names, random: Random) -> None:
        self.names, self.random = names, random
        self.text = ""
        self.spans: list[tuple[int, int, Entity, bool]] = []
        self.roles: dict[str, Entity] = {}
        self.sentences: list[list[Entity]] = [[]]
        """The entities of each sentence, the subject first."""
        self.quoting = False

    def word(self, name: str) -> str:
        return self.random.choice(WORDS[name])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def person(self, gender: str, surname: str | None, style: str) -> Entity:
        if style == "pronoun":
            return Entity("person", gender, "", [])
        if style == "role":
            noun = self.word("female" if gender == "f" else "male")
            noun = noun if self.chance(0.25) else self.word("role")
            first = self.random.choice([f"the {noun}", f"the {noun}", _indefinite(noun)])
            return Entity("person", gender, first, [f"the {noun}"])
        given, last = (
            self.names.given(gender, self.random),
            surname or self.names.coined(self.random),
        )
        if style == "given":
            return Entity("person", gender, given, [given])
        if gender == "p":
            return Entity("person", gender, f"{given} {last}", [last, given])
        polite = self.random.choice(["Mr.", "Mr"] if gender == "m" else ["Ms.", "Mrs.", "Miss"])
        full = f"{given} {last}"
        if surname:
            return Entity("person", gender, full, [given, full])
        later = self.random.choice([[last], [last], [given], [f"{polite} {last}", given]])
        first = self.random.choice([full] * 5 + [f"{self.word('title')} {full}", later[0]])
        return Entity("person", gender, first, later)

    def organisation(self, ending: str | None) -> Entity:
        stem = self.names.coined(self.random)
        if ending and ending in WORDS["body"]:
            nouns = [] if ending == "United" else [f"the {ending.lower()}"]
            return Entity(
                "organization", "n", f"{stem} {ending}", [stem, f"{stem} {ending}"], nouns
            )
        trade, *nouns = (ending or self.word("trade")).split("/")
        legal = self.word("legal")
        if "&" in legal and not ending:
            stem, trade = f"{stem} {self.names.coined(self.random)}", ""
        elif not ending and self.chance(0.45):
            trade, legal = "", legal if self.chance(0.6) else ""
        elif self.chance(0.5):
            legal = ""
        noun = self.random.choice(nouns)
        described = ["the company", "the company", "the firm", "the group", f"the {noun}"]
        described += [f"the {noun}", f"the {self.word('nationality')} {noun}"]
        described.append(f"the [S {self.names.coined(self.random)}] (maker|owner|developer)")
        code = stem[0] + "".join(self.random.sample(stem[1:].replace(" ", ""), 2))
        tickers = f"({code.upper()}.{self.random.choice('NOLT')})", f"( {code.upper()}.N )"
        ticker = self.random.choice([*tickers, f"({self.word('exchange')}: {code.upper()})"])
        first = " ".join(filter(None, [stem, trade, legal]))
        return Entity("organization", "n", first, [stem], described, ticker * self.chance(0.3))

    def cast(self, kind: str) -> None:
        random = self.random
        genders = random.choice(["mf", "fm", "mf", "fm", "mm", "ff"])
        surname = self.names.coined(random) if self.chance(0.15) else None
        styles = ["full"] if surname or kind == "news" else ["full", "given", "given", "role"]
        if kind == "dialogue":
            styles = ["full", "given"]
        elif kind == "strangers":
            genders, styles = random.choice(["mf", "fm"]), ["pronoun", "pronoun", "given"]
        elif kind == "neutral":
            genders, styles = "p" + genders[1], ["full", "given"]
        for role, gender in zip("PQ", genders, strict=True):
            self.roles[role] = self.person(gender, surname, random.choice(styles))
        if kind == "people" and not surname and genders[0] == genders[1] and self.chance(0.5):
            given = self.names.given(genders[0], random)
            for role in "PQ":
                last = self.names.coined(random)
                self.roles[role] = Entity("person", genders[0], f"{given} {last}", [last])
        if kind != "dialogue" and self.roles["P"].first.istitle() and self.chance(0.4):
            self.roles["P"].described = [f"the {self.word('fame')}"]
        ending = random.choice([None] * 5 + [self.word("trade"), self.word("body")])
        self.roles |= {role: self.organisation(ending) for role in "CD"}
        noun, other = random.sample(WORDS["thing"], 2)
        pair = [f"{own} {noun}" for own in self.word("opposites").split("/")]
        for role, words in zip("TS", pair if self.chance(0.6) else [noun, other], strict=True):
            first = f"the {words}" if kind == "things" or self.chance(0.5) else _indefinite(words)
            self.roles[role] = Entity("object", "n", first, [f"the {words}"])
        for role, type, noun in ("U", "object", "things"), ("X", "person", "people"):
            words, first = self.word(noun), random.choice(["the", "some", "several", "two"])
            self.roles[role] = Entity(type, "p", f"{first} {words}", [f"the {words}"])
        animal, place = self.word("animal"), self.word("place")
        gender = random.choice([own for own in "mfn" if own not in genders])
        self.roles["A"] = Entity("animal", gender, _indefinite(animal), [f"the {animal}"])
        self.roles["L"] = Entity("place", "", place, [place])
        both = "{P:n} and {Q:n}"
        self.roles["G"] = Entity("person", "p", both, [both], ["the two", "the pair"])

    def is_clear(self, entity: Entity, alike: list[Entity], subject: bool) -> bool:
        """Whether a reader would take a pronoun or a description for this entity."""
        *_, before, now = [[], *self.sentences]
        rivals = [own for own in before + now if own is not entity and own in alike]
        if not rivals:
            return entity in before + now
        return subject and before[:1] == [entity] and not any(own in now for own in rivals)

    def words_for(self, entity: Entity, options: str) -> str:
        case = next((at for at, letter in enumerate("opr", 1) if letter in options), 0)
        everyone = list(self.roles.values())
        same_gender = [own for own in everyone if own.gender == entity.gender]
        if "h" in options or "v" in options:
            words = entity.later[0]
        elif (
            not entity.first
            or {"!", "r"} & set(options)
            or (
                "n" not in options
                and entity.known
                and self.is_clear(entity, same_gender, case == 0)
                and self.chance(0.45 if entity.described else 0.75)
            )
        ):
            return _PRONOUNS[entity.gender][case]
        elif not entity.known:
            words, entity.known = entity.first, True
        else:
            same_type = [own for own in everyone if own.type == entity.type]
            fits = entity.described and self.is_clear(entity, same_type, True) and self.chance(0.7)
            words = self.random.choice(entity.described if fits else entity.later)
        return words + ("'" if words.endswith("s") else "'s") * (case == 2)

    def expanded(self, pattern: str) -> str:
        def listed(match: re.Match[str]) -> str:
            word = self.word(match[1].lower())
            return word[0].upper() + word[1:] if match[1].istitle() else word

        def chosen(match: re.Match[str]) -> str:
            return self.random.choice(match[1].split("|"))

        count = 1
        while count:
            pattern, count = re.subn(r"\(([^()|]*\|[^()]*)\)", chosen, pattern)
        return re.sub(r"<(\w+)>", listed, pattern).replace(" ,", ",")

    def write(self, pattern: str, nested: bool = False) -> None:
        opened: list[tuple[int, Entity, bool]] = []
        for role, options, opens, quotes, closes, plain in _MARKUP.findall(self.expanded(pattern)):
            if role:
                entity, start = self.roles[role], len(self.text)
                introduces = not entity.known
                words = self.words_for(entity, options)
                self.sentences[-1].append(entity)
                self.write(words, True)
                if not (opened and opened[-1][1] is entity and not opened[-1][2]):
                    self.spans.append((start, len(self.text), entity, False))
                if introduces and entity.known and entity.ticker and "p" not in options:
                    self.text += f" {entity.ticker}"
            elif opens:
                # R, and S inside a description, are new each time.
                fresh = opens == "R" or (nested and opens == "S")
                if fresh or (opens == "G" and not self.sentences[-1]):
                    kind = {"R": "person", "S": "object"}.get(opens, "person|organization")
                    self.roles[opens if opens == "G" else "R"] = Entity(kind, "p", "", [])
                entity = self.roles["R" if fresh else opens]
                opened.append((len(self.text), entity, bool(quotes)))
            elif closes:
                start, entity, quotation = opened.pop()
                self.spans.append((start, len(self.text), entity, quotation))
            else:
                starts = re.search(r"(^|[.!?] |\n|(^|\s)[\"“‘]| - )$", self.text[-4:])
                self.text += plain[0].upper() + plain[1:] if starts else plain

    def sentence(self, pattern: str) -> None:
        group = self.roles["G"]
        if self.text and not self.text.endswith(("\n", " ")):
            self.text += "\n\n" if self.chance(0.12) else " "
        self.sentences.append([])
        self.write(pattern)
        self.roles["G"] = group

    def narrate(self, kind: str, count: int) -> None:
        for _ in range(count):
            if kind == "people" and self.chance(0.35):
                self.swap("P", "Q")
            elif kind in ("news", "things") and self.chance(0.15):
                self.swap(*("CD" if kind == "news" else "TS"))
            self.sentence(self.random.choice(PATTERNS[kind]))

    def swap(self, one: str, other: str) -> None:
        self.roles[one], self.roles[other] = self.roles[other], self.roles[one]

    def report(self) -> None:
        if self.chance(0.3):
            self.sentence(self.random.choice(PATTERNS["headlines"]))
            self.text += "\n\n"
            self.sentences.append([])
        if self.chance(0.3):
            place = Entity("place", "", "", [])
            city = self.random.choice([c for c in WORDS["place"] if c != self.roles["L"].first])
            self.spans.append((len(self.text), len(self.text) + len(city), place, False))
            self.text += city.upper() + self.expanded("(, March 4|, Nov 12|||)")
            self.text += f" ({self.word('agency')}) - "
        self.narrate("news", self.random.randint(2, 5))

    def encounter(self) -> None:
        for _ in range(self.random.randint(1, 2)):
            self.sentence(self.random.choice(PATTERNS["people"][:4]))

    def dialogue(self) -> None:
        opening, closing = list(self.random.choice(['""', '""', "“”", "“”", "‘’"]))
        if self.chance(0.4):
            self.sentence(self.random.choice(PATTERNS["people"][:4]))
        for turn in range(self.random.randint(2, 6)):
            asks = self.chance(0.35)
            said = self.random.choice(PATTERNS["questions" if asks else "utterances"])
            verb, more = "<asked>" if asks else "<said>", self.random.choice(PATTERNS["utterances"])
            whole = f'[P" {opening}{said}{"?" if asks else "."}{closing}]'
            cut = f'[P" {opening}{said}{"?" if asks else ","}{closing}]'
            tagged = [
                f"{cut} {verb} {{P:n}}.",
                f"{cut} {{P:n}} {verb}.",
                f"{{P:n}} {verb}, {whole}",
            ]
            tagged.append(f'{tagged[0]} [P" {opening}{more}.{closing}]')
            tagged.append(f"{{P:n}} (smiled|frowned|nodded|looked up|paused). {whole}")
            if self.roles["P"].known and self.roles["P"].gender != self.roles["Q"].gender:
                tagged += [f"{cut} {{P:!}} {verb}."] * 2
            self.text += "\n\n" * bool(self.text)
            self.sentence(whole if turn > 1 and self.chance(0.6) else self.random.choice(tagged))
            self.swap("P", "Q")

    def document(self) -> Document:
        document = from_text(self.text, spans=[span[:2] for span in self.spans if not span[3]])
        numbers = {entity: at for at, (_, _, entity, _) in enumerate(self.spans)}
        labels = {(start, end): entity for start, end, entity, _ in self.spans}
        for mention in document.mentions:
            entity = labels[mention.start_char, mention.end_char]
            mention.cluster, mention.type = numbers[entity], entity.type
        for start, _, entity, quotation in self.spans:
            if quotation and start in document.word_starts:
                mark = document.word_starts.index(start)
                document.mentions.append(own := document.span(mark, mark + 1))
                own.cluster, own.type = numbers[entity], QUOTATION
        return document


def _indefinite(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def invented(names: Names, count: int, seed: int) -> Iterator[Document]:
    """So many texts. The same seed gives the same ones."""
    random = Random(seed)
    for kind in random.choices(list(_KINDS), list(_KINDS.values()), k=count):
        story = Story(names, random)
        story.cast(kind)
        if kind == "news":
            story.report()
        elif kind == "dialogue":
            story.dialogue()
        elif kind == "strangers":
            story.encounter()
        else:
            story.narrate(kind, random.randint(1, 5))
        yield story.document()
