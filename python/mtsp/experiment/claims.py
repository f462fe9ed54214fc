"""Each claim of the papers beside what was measured, with a verdict that follows from a rule."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mtsp.experiment.results import Finished, Results, title
from mtsp.experiment.runs import MOVES

HOLDS, UNCLEAR, FAILS, NOT_RUN = "holds", "unclear", "does not hold", "not run"
LEVEL = 0.05
HALF = 0.6
"""The largest share of the training time that is still about half."""
THREE_TIMES = 2.5
LITTLE = 0.2
RULES = (
    f"“Beats” holds if the lead on test has p < {LEVEL} in a paired bootstrap, is unclear if the "
    f"lead could be chance, and does not hold if there is none. “About half” is at most {HALF:.0%} "
    f"and “about three times” at least {THREE_TIMES}, of the architectures' own times. “Little” "
    f"is at most {LITTLE} of the mean on dev."
)


class Claim(NamedTuple):
    claim: str
    verdict: str
    measured: str


_Judge = Callable[..., tuple[str, str]]
"""Gives the verdict and the figures, from one list of runs for each name that its claim needs."""
_Rows = Sequence[Finished]


def _chosen(results: Results, rows: _Rows) -> Finished:
    return results.best(rows) or rows[0]


def _lead(results: Results, row: Finished, rival: Finished, measure: str) -> tuple[str, str]:
    ours, theirs = (own.figure("test", measure) or 0.0 for own in (row, rival))
    test = results.compare(row, rival, measure)
    certain = test is not None and test.p_value < LEVEL
    verdict = FAILS if ours <= theirs else HOLDS if certain else UNCLEAR
    chance = "too few documents for a test" if test is None else f"p = {test.p_value:.4f}"
    return verdict, (
        f"{title(measure)} {ours:.2f} for {row.name}, {theirs:.2f} for {rival.name} "
        f"({ours - theirs:+.2f}, {chance})"
    )


def _beats(results: Results, ours: _Rows, theirs: _Rows, measure: str = "mean") -> tuple[str, str]:
    return _lead(results, _chosen(results, ours), _chosen(results, theirs), measure)


def _beats_all(results: Results, ours: _Rows, rivals: _Rows) -> tuple[str, str]:
    strongest_first = sorted(rivals, key=lambda rival: -(rival.figure("test") or 0))
    leads = [_lead(results, ours[0], rival, "mean") for rival in strongest_first]
    verdict, closest = min(leads, key=lambda lead: (FAILS, UNCLEAR, HOLDS).index(lead[0]))
    ahead, certain = sum(v != FAILS for v, _ in leads), sum(v == HOLDS for v, _ in leads)
    return verdict, f"Ahead of {ahead} of {len(leads)}, beyond chance of {certain}. {closest}"


def _times(row: Finished, joint: Finished) -> tuple[float, str]:
    ours, theirs = row.record.train_seconds, joint.record.train_seconds
    return ours / theirs, f"{ours:.1f} s for {row.name}, {theirs:.1f} s for joint"


def _halves(results: Results, pruned: _Rows, joint: _Rows) -> tuple[str, str]:
    share, times = _times(pruned[0], joint[0])
    return HOLDS if share <= HALF else FAILS, f"{times} ({share:.0%})"


def _is_faster(results: Results, cyclic: _Rows, joint: _Rows) -> tuple[str, str]:
    share, times = _times(_chosen(results, cyclic), joint[0])
    return HOLDS if share * THREE_TIMES <= 1 else FAILS, f"{times} ({1 / share:.2f} times as fast)"


def _levels_off(results: Results, beams: _Rows) -> tuple[str, str]:
    means = {row.config.beam: row.record.dev.figures["mean"] for row in beams}
    wider = max((beam for beam in means if beam > 20), key=means.__getitem__)
    gain = means[wider] - means[20]
    return HOLDS if gain <= LITTLE else FAILS, (
        f"Dev mean {means[1]:.2f} at beam 1, {means[20]:.2f} at 20, "
        f"{means[wider]:.2f} at {wider} ({gain:+.2f})"
    )


def _claims(results: Results) -> Iterator[tuple[str, _Judge, tuple[str, ...]]]:
    if len(results.tasks) > 1:
        yield "Joint beats STSP", _beats, ("joint", "stsp")
    yield "Joint beats every pipeline", _beats_all, ("joint", "pipeline")
    searches = {end: "with tree moves" if on else "in plain search" for end, on in MOVES.items()}
    for end, search in searches.items():
        starts = f"start{end}-{results.base.start}", f"start{end}-random"
        yield f"A good start beats a random one, {search}", _beats, starts
    yield "Score-agnostic pruning about halves training", _halves, ("agnostic-0.5", "joint")
    yield "Score-sensitive pruning beats no pruning", _beats, ("sensitive", "joint")
    yield "Cyclic trains about three times as fast as joint", _is_faster, ("cyclic", "joint")
    yield "Unshared weights beat shared ones", _beats, ("cyclic", "cyclic-shared")
    for end, search in searches.items():
        yield f"Little is gained beyond beam 20, {search}", _levels_off, (f"beam{end}",)
    by_conll = partial(_beats, measure="coref.conll")
    yield "Prune-and-Score beats only scoring", by_conll, ("prune-and-score", "only-scoring")


def claims(results: Results) -> list[Claim]:
    """The claims that can be made of these tasks. Part of a group decides none."""
    judged = []
    for claim, judge, names in _claims(results):
        if all(map(results.applies, names)):
            groups = [*map(results.whole, names)]
            missing = ",".join(name for name, rows in zip(names, groups, strict=True) if not rows)
            found = (NOT_RUN, f"Needs --only {missing}") if missing else judge(results, *groups)
            judged.append(Claim(claim, *found))
    return judged
