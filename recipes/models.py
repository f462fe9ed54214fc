"""Rebuilds the shipped models. Run it again after an interruption, and it goes on.

    python -m recipes.models SHARED --work FOLDER accurate default

SHARED holds the folders `corpora`, `text`, `lexicons`, `kb` and `tools`. It needs PyTorch and
transformers. The work folder takes about 3 GB.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from benchmarks.models import Sets
from mtsp import KnowledgeBase, Model, _core
from mtsp.learn.networks.lessons import Lesson
from mtsp.model.core_types import Classifiers
from mtsp.model.neural import Network
from mtsp.model.parameters import BUNDLED, LEXICON, Learned
from mtsp.model.shipped import ACCURATE, DEFAULT, NAMES
from recipes import joining, linking, reviewing, texts
from recipes.augment import Names
from recipes.cards import CARDS, SCORES
from recipes.corpora import Corpora
from recipes.curriculum import Curriculum
from recipes.labelling import Labeller
from recipes.student import SHAPES, Student
from recipes.teacher import Teacher

SCORED = "gum-test", "gap", "meantime", "tne", "names", "winobias"
SHAPE, EPOCHS = "large", 5
_SURER = 0.5
"""The share of the review that `accurate` takes. All of it would cost a point of GAP."""


def ship(name: str, learned: Learned, scores: dict[str, float], out: Path) -> None:
    """Writes the model with its card. The shipped ones share a lexicon, so it is left out."""
    named = {label: scores[key] for key, label in SCORES.items()}
    card = {**CARDS[name], "scores": {"from bare text": named}}
    with TemporaryDirectory() as folder:
        Model(replace(learned, card=card)).save(saved := Path(folder, name))
        (out / name).mkdir(parents=True, exist_ok=True)
        for file in saved.iterdir():
            if file.name != LEXICON or out != BUNDLED:
                (out / name / file.name).write_bytes(file.read_bytes())


class Recipe:
    """Each part is made when it is first needed, from what `work` has kept."""

    def __init__(self, shared: Path, work: Path) -> None:
        self.shared, self.work, self.corpora = shared, work, Corpora(shared / "corpora")
        self.curriculum = Curriculum(self.corpora, Names(shared / "lexicons"))

    @cached_property
    def teacher(self) -> Network:
        return Teacher(self.curriculum, self.work).trained()

    def taught(self) -> Sequence[Lesson]:
        labeller, fresh = Labeller(self.teacher, self.work), self.shared / "text"
        held = labeller.labelled("held", texts.held(self.curriculum))
        return [*held, *labeller.labelled("fresh", texts.fresh(self.curriculum, fresh))]

    def network(self, name: str) -> Network:
        if name == ACCURATE:
            return self.teacher
        student = Student(self.curriculum, SHAPES[SHAPE], self.work / "student.pt")
        return student.trained(self.taught(), EPOCHS)

    @cached_property
    def linker(self) -> _core.Weights:
        news = [self.shared / "text" / f"{name}.jsonl.xz" for name in ("wikinews", "onestop-news")]
        sources = linking.Sources(
            self.shared / "kb/wikipedia-sample", self.shared / "lexicons", news
        )
        corpora = self.corpora
        return linking.train_linker(corpora.gum, corpora.litbank, sources, self.work / "links")

    @cached_property
    def review(self) -> NDArray[np.float32]:
        """It is learned from `default`'s mistakes, and serves `accurate` too."""
        fiction = self.shared / "text" / "fiction.jsonl.xz"
        return reviewing.learn(self.network(DEFAULT), self.corpora, self.curriculum.names, fiction)

    def model(self, network: Network) -> Learned:
        """The sparse features score types and links. Their antecedents add next to nothing."""
        config = joining.CONFIG.changed({"tasks": ["type"]})
        (types,) = joining.classifiers(network, self.corpora.gum, None, config).tasks
        sparse = Classifiers(None, (None, types, self.linker))
        kb = KnowledgeBase("wikipedia")
        joined = joining.joined(network, sparse, self.corpora, kb)
        review = self.review * np.float32(_SURER if network.design.base else 1)
        return reviewing.reviewed(joined, review, self.corpora, kb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("models", nargs="+", choices=NAMES)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=BUNDLED)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    recipe, sets = Recipe(arguments.shared, arguments.work), Sets(arguments.shared, 0)
    for name in arguments.models:
        learned = recipe.model(recipe.network(name))
        ship(name, learned, sets.measured(Model(learned), SCORED), arguments.out)


if __name__ == "__main__":
    main()
