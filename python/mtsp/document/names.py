"""Names in a normal form, in which those of different documents can be compared."""

import re
import unicodedata
from dataclasses import dataclass

from mtsp.document.phrases import word_set

_PEOPLE = word_set("person per people")
# "Monday" in one document is not "Monday" in another.
_UNNAMED_TYPES = word_set("time date quantity number cardinal ordinal money percent")
_CALENDAR = word_set(
    "monday tuesday wednesday thursday friday saturday sunday january february march april may "
    "june july august september october november december"
)
_FORMS_OF_ADDRESS = word_set(
    "mr mrs ms miss mx dr prof professor sir dame lord lady captain president senator mayor judge"
)
_GENDERS = dict.fromkeys(("mr", "sir", "lord"), "m") | dict.fromkeys(
    ("mrs", "ms", "miss", "dame", "lady"), "f"
)
_LEGAL_FORMS = word_set("inc incorporated ltd limited llc plc corp corporation co company gmbh ag")
_LINKING_WORDS = word_set("of the and for de")

Key = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Name:
    """What is kept of a named entity of one document."""

    words: Key
    type: str | None
    gender: str | None
    acronym: bool

    @classmethod
    def of(cls, text: str, type: str | None) -> "Name | None":
        """A name in normal form, or `None` if it would not mean the same in another document."""
        if (type or "").lower() in _UNNAMED_TYPES:
            return None
        if not (text.isascii() and text.replace(" ", "").isalnum()):
            # Only Latin accents go: in other scripts a mark makes another letter.
            text = re.sub("[\u0300-\u036f.'’]", "", unicodedata.normalize("NFKD", text))
            text = "".join(" " if unicodedata.category(c)[0] in "PZ" else c for c in text)
        written = text.split()
        if len(written) > 1 and written[0].lower() == "the":
            del written[0]
        words, gender = [word.casefold() for word in written], None
        if type is None or type.lower() in _PEOPLE:
            while len(words) > 1 and words[0] in _FORMS_OF_ADDRESS:
                gender = _GENDERS.get(words.pop(0), gender)
        if not words or (type is None and len(words) == 1 and words[0] in _CALENDAR):
            return None
        return cls(tuple(words), type, gender, len(words) == 1 and written[-1].isupper())

    @property
    def person(self) -> bool:
        return (self.type or "").lower() in _PEOPLE

    @property
    def core(self) -> Key:
        """Without a person's middle names or a company's legal form."""
        words = self.words
        if self.person:
            return (words[0], words[-1]) if len(words) > 2 else words
        while len(words) > 1 and words[-1] in _LEGAL_FORMS:
            words = words[:-1]
        return words

    @property
    def short_forms(self) -> set[str]:
        """A person's surname, or the acronyms of another name."""
        if len(self.words) == 1:
            return set()
        if self.person:
            return {self.words[-1]}
        forms = (self.words, self.core, [w for w in self.core if w not in _LINKING_WORDS])
        return {"".join(word[0] for word in form) for form in forms if len(form) > 1}

    @property
    def short(self) -> bool:
        """Whether many entities could go by this name."""
        return len(self.words) == 1 and (self.person or self.acronym)

    def agrees(self, other: "Name") -> bool:
        """Whether nothing that is known of both tells them apart."""
        facts = [(self.type, other.type), (self.gender, other.gender)]
        if self.person and len(self.words) > 2 and len(other.words) > 2:
            facts.append((self.words[1][0], other.words[1][0]))
        return all(a is None or b is None or a == b for a, b in facts)
