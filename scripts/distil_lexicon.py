"""Distil an encoder into the lexicon: a short vector and a few classes for each English word.

    python scripts/distil_lexicon.py WIKIPEDIA_SAMPLE --out python/mtsp/bundled/lexicon.bin

The sample only decides which words are common. The layout is that of rust/core/src/lexicon.rs.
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
MASCULINE = "he him man boy father brother mr john james robert david ahmed carlos ivan pierre omar"
FEMININE = "she her woman girl mother sister mrs mary linda susan sarah fatima maria olga anne mei"
Matrix = NDArray[np.float32]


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
    words = common_words(arguments.sample, encoder)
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
