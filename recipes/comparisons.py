"""What each part of a shipped model is worth. The work folder is that of `recipes.models`.

python -m recipes.comparisons SHARED --work FOLDER accurate default trunks
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import mtsp
from benchmarks.models import Sets
from mtsp import Document, KnowledgeBase, Model
from mtsp.learn.networks.fitting import fit
from mtsp.learn.networks.lessons import labelled
from mtsp.model.core_types import Classifiers
from mtsp.model.neural import Network
from mtsp.model.parameters import Learned
from mtsp.model.shipped import DEFAULT, NAMES
from recipes import joining, reviewing
from recipes.models import Recipe
from recipes.student import RATES, SHAPES, Student

SETS = "gum-dev", "gum-test", "gap", "meantime", "tne", "names"
_SPARSE = joining.CONFIG.changed({"tasks": ["coref", "type"]})


def _spaced(document: Document) -> Document:
    starts = [0, *accumulate(len(word) + 1 for word in document.words)]
    ends = [start - 1 for start in starts[1:]]
    return replace(document, text=" ".join(document.words), word_starts=starts[:-1], word_ends=ends)


def tenth(recipe: Recipe) -> list[Document]:
    """A tenth of the teacher's labels, and GUM."""
    lessons, corpora = recipe.taught()[::10], recipe.corpora
    return [
        _spaced(labelled(own, corpora.labels)) for own in lessons if len(own.spans)
    ] + corpora.gum


def parts(recipe: Recipe, name: str) -> Iterator[tuple[str, Learned]]:
    """The shipped model with fewer parts, and with more."""
    learned, kb = mtsp.load(name)._learned, KnowledgeBase("wikipedia")
    network, linker = learned.detector, learned.classifiers.tasks[-1]
    assert isinstance(network, Network)
    alone = replace(learned, detector=reviewing.without_review(network))
    yield "the network alone", joining.without_search(alone)
    yield "without the review", alone
    documents = tenth(recipe) if name == DEFAULT else recipe.corpora.gum
    network = reviewing.without_review(network)
    both = joining.classifiers(network, documents, None, _SPARSE)
    for label, sparse in (
        ("with the search", Classifiers(None, (None, None, linker))),
        ("with sparse types and antecedents", both._replace(tasks=(*both.tasks, linker))),
    ):
        yield label, joining.joined(network, sparse, recipe.corpora, kb)


def trunk(recipe: Recipe, shape: str, share: int) -> Learned:
    """A student after three passes over one in `share` of the teacher's texts, and over GUM."""
    student = Student(recipe.curriculum, SHAPES[shape], recipe.work / f"{shape}-{share}.pt")
    fit(student.network, student.plan(recipe.taught()[::share], 3), RATES, student.checkpoint)
    return joining.joined(
        student.exported(), Classifiers(None, (None, None)), recipe.corpora, None, _SPARSE
    )


def microseconds(model: Model, recipe: Recipe) -> float:
    """The least CPU time for a token of GUM's dev texts, in three runs."""
    documents, times = recipe.corpora.gum_split("dev"), []
    for _ in range(3):
        began = time.process_time()
        list(model.predict([own.text for own in documents], threads=1))
        times.append(time.process_time() - began)
    return round(1e6 * min(times) / sum(len(own.words) for own in documents), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("parts", nargs="+", choices=[*NAMES, "trunks"])
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    recipe, sets = Recipe(arguments.shared, arguments.work), Sets(arguments.shared, 1)
    for name in arguments.parts:
        if name in NAMES:
            for label, learned in parts(recipe, name):
                model, fiction = Model(learned), arguments.shared / "text" / "fiction.jsonl.xz"
                novels = {"dev novels": reviewing.names_f1(model, fiction)}
                print(name, label, sets.measured(model, SETS) | novels, flush=True)
            continue
        for shape in SHAPES:
            model = Model(trunk(recipe, shape, 10))
            speed = microseconds(mtsp.load(), recipe) / microseconds(model, recipe)
            print(shape, f"{speed:.2f} × default", sets.measured(model, SETS), flush=True)


if __name__ == "__main__":
    main()
