"""What the rules for layout do to ordinary prose, however its lines are broken.

python benchmarks/layout.py gum/dev.conllu [NOVEL.txt ...]
"""

import re
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

import mtsp
from mtsp.document.text import LITERAL, SEGMENTATION, from_text

RULES = (LITERAL, SEGMENTATION)


def wrapped(text: str, width: int) -> str:
    """The text with line breaks for some of its spaces, so that all offsets stay."""
    lines = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n\n".join(map(lines.fill, text.split("\n\n")))


LAYOUTS: dict[str, Callable[[str], str]] = {
    "Blank lines between paragraphs": str,
    "A paragraph a line": lambda text: text.replace("\n\n", " \n"),
    "Wrapped at 72": lambda text: wrapped(text, 72),
    "Wrapped at 35": lambda text: wrapped(text, 35),
    "Wrapped at 72, no blank lines": lambda text: wrapped(text, 72).replace("\n\n", " \n"),
}


def units(documents: list[mtsp.Document]) -> list[set[tuple[int, ...]]]:
    """The tokens, and the ends of sentences and of paragraphs."""
    tokens, sentences, paragraphs = set(), set(), set()
    for at, own in enumerate(documents):
        tokens |= {(at, *span) for span in zip(own.word_starts, own.word_ends, strict=True)}
        sentences |= {(at, own.word_ends[first - 1]) for first in own.sentence_starts[1:]}
        paragraphs |= {(at, own.word_ends[first - 1]) for first in (own.paragraph_starts or [])[1:]}
    return [tokens, sentences, paragraphs]


def prose(path: str) -> None:
    gold = list(mtsp.read(path))
    print("| F1, rules 1 → 2 | Tokens | Sentences | Paragraphs |\n|---|---|---|---|")
    for name, lay_out in LAYOUTS.items():
        texts = [lay_out(document.text) for document in gold]
        assert list(map(len, texts)) == [len(document.text) for document in gold]
        found = [units([from_text(text, segmentation=rules) for text in texts]) for rules in RULES]
        cells = [
            " → ".join(f"{200 * len(right & own) / (len(right) + len(own)):.1f}" for own in owns)
            for right, *owns in zip(units(gold), *found, strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |")


def novel(path: str) -> None:
    text = Path(path).read_text("utf-8")
    old, new = (from_text(text, segmentation=rules) for rules in RULES)
    breaks = {found.start() for found in re.finditer(r"(?<=\S)\n(?= *\S)", text)}
    before, after = ({own.word_ends[at - 1] for at in own.sentence_starts} for own in (old, new))
    cuts = sorted((after - before) & breaks)
    print(f"{path}: {len(cuts)} new sentence ends at {len(breaks):,} line ends")
    for cut in cuts:
        print("   ", repr(text[max(cut - 40, 0) : cut + 30]), file=sys.stderr)


if __name__ == "__main__":
    prose(sys.argv[1])
    for path in sys.argv[2:]:
        novel(path)
