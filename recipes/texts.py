"""The texts that the teacher labels, in an order of which every beginning is balanced."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from mtsp.document.text import from_text
from mtsp.learn.networks.cutting import parts
from mtsp.learn.networks.lessons import Lesson, Scheme
from recipes.corpora import records
from recipes.curriculum import Curriculum

SHARES = {
    **{"wikinews": 219, "onestop-news": 156, "oanc": 200, "earnings-calls": 110, "meetings": 60},
    **{"speeches": 60, "fiction": 400, "wikipedia-articles": 250, "wikipedia-leads": 750},
}
"""Thousands of words from each file of unlabelled text."""
_MORE_DOCRED = 250
_PART = 1100
_FRESH = 6400
"""The texts, of 2.2 million words, that the shipped model has learned from."""


def _first(lessons: Iterable[Lesson], thousands: int) -> list[Lesson]:
    taken, left = [], thousands * 1000
    for lesson in lessons:
        taken.append(lesson)
        if (left := left - len(lesson.document.words)) <= 0:
            break
    return taken


def _unlabelled(curriculum: Curriculum, path: Path) -> Iterator[Lesson]:
    texts = [own["text"] for own in records(path)]
    Random(0).shuffle(texts)
    for text in texts:
        yield from curriculum.lessons(parts(from_text(text), _PART), Scheme())


def _mixed(sources: Iterable[list[Lesson]]) -> list[Lesson]:
    placed = [(at / len(own), lesson) for own in sources for at, lesson in enumerate(own)]
    return [lesson for _, lesson in sorted(placed, key=lambda item: item[0])]


def held(curriculum: Curriculum) -> list[Lesson]:
    """The partly labelled texts that the teacher has learned from."""
    own = curriculum
    names = own.docred()[:600] + own.wnut()
    return _mixed([own.tne()[:3000], own.gap(), own.litbank(), names, own.invented(4500, 0)])


def fresh(curriculum: Curriculum, folder: Path) -> list[Lesson]:
    """Those that it has not."""
    return _mixed(
        [
            curriculum.tne()[3000:],
            _first(curriculum.docred()[600:], _MORE_DOCRED),
            *(
                _first(_unlabelled(curriculum, folder / f"{name}.jsonl.xz"), share)
                for name, share in SHARES.items()
            ),
        ]
    )[:_FRESH]
