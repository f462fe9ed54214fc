import numpy as np
import pytest
from scipy.stats import binom

from annotated import clustered, marked
from mtsp import MtspError
from mtsp.metrics import paired_bootstrap, score


def typed(types):
    documents = [marked(f"[w]0/{t}", id=str(at), tasks=["type"]) for at, t in enumerate(types)]
    return score([marked("[w]0/a", id=d.id, tasks=["type"]) for d in documents], documents)


def test_the_test_agrees_with_the_exact_distribution():
    # The lead in a resample is binomial: the system alone is right in 3 documents of 20.
    result = paired_bootstrap(typed("a" * 20), typed("a" * 17 + "bbb"), "type.accuracy")
    assert result.difference == pytest.approx(15)
    assert result.p_value == pytest.approx(2 * binom.pmf(0, 20, 0.15), abs=0.012)
    assert (result.low, result.high) == (0, pytest.approx(30, abs=5))


def test_equal_systems_do_not_differ():
    result = paired_bootstrap(typed("abab"), typed("abab"))
    assert (result.difference, result.low, result.high, result.p_value) == (0, 0, 0, 1)


def test_a_seed_fixes_the_result():
    runs = [paired_bootstrap(typed("aaaaab"), typed("ababba"), seed=seed) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_resample_scores_as_the_repeated_documents():
    gold = [clustered([0, 0, 1, 1], "a"), clustered([0, 1, 1], "b")]
    guess = [clustered([0, 0, 0, 1], "a"), clustered([0, 0, None], "b")]
    resampled = score(gold, guess).weighted(np.array([[2.0, 1.0]]))
    repeated = score([gold[0], *gold], [guess[0], *guess])
    assert {name: value[0] for name, value in resampled.items()} == pytest.approx(repeated.measures)


@pytest.mark.parametrize(
    ("first", "second", "measure", "message"),
    [
        ("aa", "aaa", "mean", "same documents"),
        ("a", "b", "mean", "two documents"),
        ("aa", "ab", "link.f1", "no measure"),
    ],
)
def test_what_cannot_be_compared_is_refused(first, second, measure, message):
    with pytest.raises(MtspError, match=message):
        paired_bootstrap(typed(first), typed(second), measure)
