import json
import random
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import mtsp
from annotated import clustered
from mtsp.metrics import score
from mtsp.metrics.coreference import best_alignments

PARTS = ("recall", "precision", "f1")


def assert_official(folder, key, response, expected, scale, **options):
    gold, predicted = (list(mtsp.read(folder / name)) for name in (key, response))
    scores = score(gold, predicted, **options)
    for metric, values in expected.items():
        ours = [scores[f"coref.{metric}.{part}"] for part in PARTS]
        assert ours == pytest.approx([scale * v for v in values], abs=0.0051), (response, metric)


@pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
def test_the_reference_scorers_cases_get_its_values(shared):
    folder = shared / "formats" / "conll-scorer"
    cases = json.loads((folder / "expected.json").read_text())
    assert cases
    for case in cases:
        files = case["key_file"], case["response_file"]
        assert_official(folder, *files, case["expected_metrics"], 100)


@pytest.mark.filterwarnings("ignore::mtsp.MtspWarning")
@pytest.mark.parametrize("name", ["corefud-scorer", "gum-system-output"])
def test_the_corefud_scorers_cases_get_its_values(shared, name):
    folder = shared / "formats" / name
    cases = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    assert cases
    for case in cases:
        assert_official(folder, **case, scale=1)


def sets(clusters):
    return [{i for i, c in enumerate(clusters) if c == name} for name in set(clusters) - {None}]


def recall_counts(key, response):
    """Each metric's numerator and denominator, from its definition and by brute force."""
    mentions = sum(map(len, key))
    answered = set().union(*response)

    def links(clusters):
        return {pair for cluster in clusters for pair in combinations(sorted(cluster), 2)}

    def ceaf(similarity):
        few, many = sorted((key, response), key=len)
        return max(sum(map(similarity, few, order)) for order in permutations(many, len(few)))

    def resolved(k):
        return k in response if len(k) == 1 else len(links([k]) & links(response)) / len(links([k]))

    pieces = [sum(bool(k & r) for r in response) + len(k - answered) for k in key]
    apart = [links([set().union(*side)]) - links(side) for side in (key, response)]
    return {
        "muc": (mentions - sum(pieces), mentions - len(key)),
        "bcub": (sum(len(k & r) ** 2 / len(k) for k in key for r in response), mentions),
        "ceafe": (ceaf(lambda a, b: 2 * len(a & b) / (len(a) + len(b))), len(key)),
        "ceafm": (ceaf(lambda a, b: len(a & b)), mentions),
        "lea": (sum(len(k) * resolved(k) for k in key), mentions),
        "joined": (len(links(key) & links(response)), len(links(key))),
        "apart": (len(apart[0] & apart[1]), len(apart[0])),
    }


cluster = st.none() | st.integers(0, 4)
corpora = st.lists(st.lists(st.tuples(cluster, cluster), max_size=14), min_size=1, max_size=3)


@given(corpora, st.booleans())
def test_each_documents_counts_follow_the_definitions(corpus, singletons):
    gold, predicted = ([[word[side] for word in words] for words in corpus] for side in (0, 1))
    counts = score(
        [*map(clustered, gold)], [*map(clustered, predicted)], singletons=singletons
    ).counts
    for at, both in enumerate(zip(gold, predicted, strict=True)):
        key, response = ([s for s in sets(side) if singletons or len(s) > 1] for side in both)
        for side, order in (("gold", (key, response)), ("predicted", (response, key))):
            for metric, expected in recall_counts(*order).items():
                name = f"coref.{metric}.{side}"
                assert (counts[f"{name}_right"][at], counts[name][at]) == pytest.approx(expected)


@pytest.mark.parametrize(("size", "cells"), [(6, 20), (60, 150), (900, 6000)])
def test_the_alignment_is_as_heavy_as_a_dense_solvers(size, cells):
    generator = np.random.default_rng(size)
    rows, columns = np.divmod(generator.choice(size * size, cells, replace=False), size)
    weights = generator.random(cells) + 0.01, generator.integers(1, 4, cells).astype(float)
    for picks, weight in zip(best_alignments(rows, columns, *weights), weights, strict=True):
        table = np.zeros((size, size))
        table[rows, columns] = weight
        assert len(set(rows[picks])) == len(set(columns[picks])) == picks.sum()
        best = table[linear_sum_assignment(table, maximize=True)].sum()
        assert weight[picks].sum() == pytest.approx(best)


def test_a_book_whose_clusters_all_overlap_in_one_chain_is_aligned():
    size = 50_000
    scores = score(
        [clustered([i // 2 for i in range(size)])], [clustered([(i + 1) // 2 for i in range(size)])]
    )
    assert scores["coref.ceafm.f1"] == pytest.approx(50)
    # The two end clusters align with singletons, at 2/3 each; all the others at 1/2.
    assert scores["coref.ceafe.recall"] == pytest.approx(100 * (24_998 / 2 + 4 / 3) / 25_000)


def test_the_numbers_of_the_clusters_do_not_matter():
    generator = random.Random(0)
    gold, predicted = ([generator.randrange(9) for _ in range(60)] for _ in range(2))
    renamed = [10**20 - 7 * number for number in predicted]
    first, second = (score([clustered(gold)], [clustered(p)]) for p in (predicted, renamed))
    assert first.measures == second.measures


@pytest.mark.parametrize(
    ("case", "match", "muc", "bcub"),
    [
        ("ZA-1", "exact", 100, 100),
        ("ZA-2", "exact", 50, 56),
        ("ZA-3", "exact", 75, 67.48),
        ("ZA-5", "exact", 33.33, 46.83),
        ("ZC-1", "exact", 100, 100),
        ("ZD-2", "exact", 100, 100),
        ("ZD-2", "head", 66.67, 72.22),
        ("ZD-3", "exact", 66.67, 72.22),
        ("ZF-2", "head", 100, 100),
        ("ZF-3", "head", 100, 100),
        ("ZG-1", "head", 100, 100),
        ("ZG-2", "head", 85.71, 83.87),
    ],
)
def test_zeros_score_as_the_corefud_scorers_notes_say(shared, case, match, muc, bcub):
    folder = shared / "formats" / "corefud-scorer" / "zeros"
    files = f"TC-{case[:2]}.key", f"TC-{case}.response"
    scores = score(*(list(mtsp.read(folder / name)) for name in files), match=match)
    assert (scores["coref.muc.f1"], scores["coref.bcub.f1"]) == pytest.approx((muc, bcub), abs=0.01)
