"""Distil an encoder into the lexicon: a short vector and a few classes for each English word.

    python -m recipes.lexicon WIKIPEDIA_SAMPLE --out python/mtsp/bundled/lexicon.bin

The sample decides which words are common and which are given names, and teaches a regression the
gender of such names. The layout is that of rust/core/src/lexicon.rs.
"""

import argparse
import lzma
import re
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mtsp import _core
from mtsp.atomic import replace_file
from mtsp.model.encoder import Encoder

WORDS = 44_000
WIDTH = 128
CLASSES = (40, 300, 2000)
GIVEN_NAME = 256
MASCULINE = "he him man boy father brother mr john james robert david ahmed carlos ivan pierre omar"
FEMININE = "she her woman girl mother sister mrs mary linda susan sarah fatima maria olga anne mei"
LIFE = re.compile(
    r"\([^()]*(?:\bborn\b|\d{4} ?[–-] ?[^()]*\d{4})[^()]*\)[^.]* (?:is|was) (?:an?|the) "
)
WOMAN = re.compile(r"\b(?:actress|she|her|female|\w*wom[ae]n|daughter|wife|queen|soprano)\b", re.I)
MAN = re.compile(r"\b(?:actor|he|his|male|son|king|bishop|baseball|football\w*|\w+sman)\b", re.I)
Matrix = NDArray[np.float32]


def given_names(sample: Path) -> dict[str, tuple[int, int]]:
    """The words that mostly begin the titles of people, with the counts of men and of women.

    Few entities have a description that shows a person, so a title also counts as a person's if
    it ends in a word that mostly ends such titles.
    """
    rows = []
    with lzma.open(sample / "entities.tsv.xz", "rt", encoding="utf-8") as lines:
        for line in lines:
            title, *_, description = line.rstrip("\n").split("\t")
            words = title.partition("_(")[0].lower().split("_")
            if len(words) > 1 and words[0].isalpha() and len(words[0]) > 1:
                rows.append((words[0], words[-1], description, bool(LIFE.search(description))))

    def mostly(pairs: list[tuple[str, bool]], least: int, share: float) -> list[str]:
        totals, hits = Counter(w for w, _ in pairs), Counter(w for w, hit in pairs if hit)
        return [w for w, count in hits.items() if count >= max(least, share * totals[w])]

    surnames = set(mostly([(last, person) for _, last, text, person in rows if text], 1, 0.3))
    described = mostly([(first, person) for first, _, text, person in rows if text], 2, 0.5)
    others = mostly([(first, last in surnames) for first, last, _, _ in rows], 2, 0.4)
    lives = [(first, text) for first, _, text, person in rows if person]
    women = Counter(first for first, text in lives if WOMAN.search(text))
    men = Counter(first for first, text in lives if MAN.search(text) and not WOMAN.search(text))
    return {word: (men[word], women[word]) for word in [*described, *others]}


def name_genders(names: dict[str, tuple[int, int]], vectors: Matrix) -> NDArray[np.intp]:
    """From 0 to 6, by ridge regression on a name's vector and its last letters."""
    men, women = np.array(list(names.values())).T
    endings = sorted({name[-size:] for name in names for size in (1, 2)})
    spelling = np.array([[name.endswith(ending) for ending in endings] for name in names])
    inputs = np.hstack([4 * vectors, spelling])
    # The sample has far more men, so each sex gets the same total weight.
    signs = np.sign(women * 2 - men)
    weights = np.where(signs > 0, 1 / (signs > 0).mean(), 1 / (signs < 0).mean()) * abs(signs)
    gram = inputs.T @ (inputs * weights[:, None]) + 30 * np.eye(inputs.shape[1])
    lean = inputs @ np.linalg.solve(gram, inputs.T @ (weights * signs))
    lean = (2 * lean + signs * np.log1p(men + women)) / (2 + np.log1p(men + women))
    return np.asarray(np.digitize(lean, [-0.6, -0.35, -0.1, 0.1, 0.35, 0.6]))


def common_words(sample: Path, encoder: Encoder) -> list[str]:
    """The encoder's whole words, then the commonest others of the sample."""
    counts: Counter[str] = Counter()
    for name in ("anchored-text.jsonl.xz", "entities.tsv.xz"):
        with lzma.open(sample / name, "rt", encoding="utf-8") as lines:
            for line in lines:
                counts.update(set(re.findall(r"\b[^\W\d_]{2,}\b", line.lower())))
    whole = [word for word in encoder.vocabulary() if word.isascii() and word.isalnum()]
    return list(dict.fromkeys([*whole, *(word for word, _ in counts.most_common())]))[:WORDS]


def unit(vectors: Matrix) -> Matrix:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))


def classes(vectors: Matrix, count: int) -> NDArray[np.intp]:
    """Spherical k-means."""
    centres = vectors[np.random.default_rng(0).choice(len(vectors), count, replace=False)]
    for _ in range(15):
        nearest: NDArray[np.intp] = (vectors @ centres.T).argmax(axis=1)
        centres = np.zeros_like(centres)
        np.add.at(centres, nearest, vectors)
        centres = unit(centres)
    return nearest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    parser.add_argument("--encoder", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()

    encoder = Encoder(arguments.encoder, last=True)
    names = given_names(arguments.sample)
    words = list(dict.fromkeys([*common_words(arguments.sample, encoder), *names]))
    encoded = encoder.encode([[word] for word in words])
    full = unit(np.concatenate([own.vectors for own in encoded], dtype=np.float32))
    full -= full.mean(axis=0)
    variances, axes = np.linalg.eigh(full.T @ full / len(full))
    spread = np.sqrt(variances[::-1][:WIDTH])
    whitened = full @ axes[:, ::-1][:, :WIDTH] / spread
    # Sixteen levels a third of a deviation apart are near the best uniform code for a normal.
    levels = np.clip(np.floor(whitened * 3 + 8), 0, 15).astype(np.uint8)
    scales = np.sqrt(spread / spread.sum()) / 3

    def centre(seeds: str) -> Matrix:
        return np.asarray(full[[words.index(word) for word in seeds.split()]].mean(axis=0))

    lean = full @ (centre(FEMININE) - centre(MASCULINE))
    gender = np.digitize(lean / lean.std(), [-2.5, -1.5, -0.7, 0.7, 1.5, 2.5])
    places = {word: at for at, word in enumerate(words)}
    named = [places[name] for name in names]
    gender[named] = name_genders(names, full[named]) + GIVEN_NAME
    columns = [classes(unit(whitened * scales), count) for count in CLASSES]
    keys = np.array([_core.word_key(word) for word in words], dtype="<u8")
    order = np.argsort(keys)
    with replace_file(arguments.out) as path:
        path.write_bytes(
            b"mtsplex1"
            + scales.astype("<f4").tobytes()
            + keys[order].tobytes()
            + np.stack([*columns, gender], axis=1).astype("<u2")[order].tobytes()
            + (levels[:, : WIDTH // 2] | levels[:, WIDTH // 2 :] << 4)[order].tobytes()
        )


if __name__ == "__main__":
    main()
