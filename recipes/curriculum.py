"""The labelled corpora as lessons, with their variations."""

from collections.abc import Iterable
from random import Random

from mtsp import Document
from mtsp.learn.networks.cutting import parts
from mtsp.learn.networks.lessons import COMPLETE, Lesson, Scheme, lesson
from recipes import augment
from recipes.corpora import Corpora
from recipes.invented import invented

LITBANK = Scheme(sure=True, closed=True)
TNE = WNUT = Scheme(sure=True)
GAP = Scheme(sure=True, weight=4.0)
"""A text has one labelled pronoun, and a hard one."""
DOCRED = Scheme()
"""Its names include adjectives, such as nationalities, that are no mentions in GUM."""
INVENTED = Scheme(exact=True, sure=True, closed=True)
_PART = 1100


class Curriculum:
    """Each method gives the same lessons at every call."""

    def __init__(self, corpora: Corpora, names: augment.Names) -> None:
        self.corpora, self.names = corpora, names

    def lessons(self, documents: Iterable[Document], scheme: Scheme) -> list[Lesson]:
        return [lesson(document, scheme, self.corpora.labels) for document in documents]

    def gum(self) -> list[Lesson]:
        return self.lessons(self.corpora.gum, COMPLETE)

    def varied_gum(self, seed: int) -> list[Lesson]:
        """With other names, and at times without speakers or paragraphs."""
        random = Random(seed)
        renamed = (augment.renamed(d, self.names, random) for d in self.corpora.gum)
        return self.lessons((augment.thinned(d, random) for d in renamed), COMPLETE)

    def cropped_gum(self, seed: int) -> list[Lesson]:
        random = Random(seed)
        renamed = [augment.renamed(d, self.names, random) for d in self.corpora.gum]
        crops = (crop for d in renamed for crop in augment.crops(d, random))
        varied = (augment.recased(augment.thinned(crop, random), random) for crop in crops)
        return self.lessons(varied, COMPLETE)

    def litbank(self) -> list[Lesson]:
        cut = (part for d in self.corpora.litbank for part in parts(d, _PART))
        return self.lessons(cut, LITBANK)

    def tne(self) -> list[Lesson]:
        return self.lessons(self.corpora.tne, TNE)

    def gap(self) -> list[Lesson]:
        return self.lessons(self.corpora.gap, GAP)

    def docred(self) -> list[Lesson]:
        return self.lessons(self.corpora.docred, DOCRED)

    def wnut(self) -> list[Lesson]:
        return self.lessons(self.corpora.wnut, WNUT)

    def invented(self, count: int, seed: int) -> list[Lesson]:
        random = Random(seed)
        texts = (augment.recased(d, random) for d in invented(self.names, count, seed))
        return self.lessons(texts, INVENTED)
