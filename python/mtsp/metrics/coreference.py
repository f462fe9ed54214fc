"""The counts behind MUC, B³, CEAF, LEA and BLANC.

Every one is a function of the clusters' sizes and of the sparse table of their overlaps, so the
clusters of all documents are scored at once, and then summed by document.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

# A group of overlapping clusters with more cells than this is solved as a sparse problem.
_DENSE_CELLS = 250_000


@dataclass(slots=True)
class Partition:
    """One side's clusters, numbered from 0 through all documents."""

    sizes: Integers
    documents: Integers


def coreference_counts(
    gold: Partition,
    predicted: Partition,
    common: tuple[Integers, Integers],
    recalled: NDArray[np.bool_],
    documents: int,
) -> dict[str, Floats]:
    """Numerators and denominators by document, for recall (`gold`) and precision (`predicted`).

    `common` holds the gold and the predicted cluster of each mention that both sides have. One that
    is in several predicted clusters is listed for each, and `recalled` is true for one of these.
    """

    def total(values: Floats | Integers, where: Integers) -> Floats:
        return np.bincount(where, values, documents).astype(np.float64)

    every = _overlaps(*common)
    once = every if recalled.all() else _overlaps(common[0][recalled], common[1][recalled])

    rows, columns, overlap = every
    similarity = 2 * overlap / (gold.sizes[rows] + predicted.sizes[columns])
    entities, mentions = best_alignments(rows, columns, similarity, overlap.astype(np.float64))
    ceafe = total(similarity * entities, gold.documents[rows])
    ceafm = total(overlap * mentions, gold.documents[rows])

    rows, columns, overlap = once
    found, joined = (total(v, gold.documents[rows]) for v in (overlap, _pairs(overlap)))
    # By inclusion and exclusion, the pairs of common mentions that neither side joins.
    apart = _pairs(found) + joined
    for side, clusters in ((gold, rows), (predicted, columns)):
        apart -= total(_pairs(np.bincount(clusters, overlap, len(side.sizes))), side.documents)

    counts = {}
    for name, side, (rows, columns, overlap) in (
        ("gold", gold, once),
        ("predicted", predicted, every),
    ):
        size, where = side.sizes[rows if side is gold else columns], gold.documents[rows]
        all_mentions = total(side.sizes, side.documents)
        all_clusters = total(np.ones_like(side.sizes), side.documents)
        all_links = total(_pairs(side.sizes), side.documents)
        # In LEA a singleton has one link, to itself.
        both_alone = (gold.sizes[rows] == 1) & (predicted.sizes[columns] == 1)
        resolved = np.where(size == 1, both_alone, _pairs(overlap) / np.maximum(_pairs(size), 1))
        for metric, (right, possible) in {
            "mentions": (found, all_mentions),
            "coref.muc": (total(overlap - 1, where), all_mentions - all_clusters),
            "coref.bcub": (total(overlap**2 / size, where), all_mentions),
            "coref.ceafe": (ceafe, all_clusters),
            "coref.ceafm": (ceafm, all_mentions),
            "coref.lea": (total(size * resolved, where), all_mentions),
            "coref.joined": (joined, all_links),
            "coref.apart": (apart, _pairs(all_mentions) - all_links),
        }.items():
            counts[f"{metric}.{name}_right"], counts[f"{metric}.{name}"] = right, possible
    return counts


def _overlaps(gold: Integers, predicted: Integers) -> tuple[Integers, Integers, Integers]:
    """The row, column and count of each cell of the table that is not zero."""
    width = predicted.max(initial=0) + 1
    cells, overlap = np.unique(gold * width + predicted, return_counts=True)
    return cells // width, cells % width, overlap


def _pairs(size: Floats | Integers) -> Floats:
    return np.asarray(size * (size - 1) / 2, dtype=np.float64)


def best_alignments(rows: Integers, columns: Integers, *weights: Floats) -> list[NDArray[np.bool_]]:
    """For each set of positive weights, the heaviest cells with no two in a row or a column."""
    chosen = [np.zeros(len(rows), dtype=np.bool_) for _ in weights]
    for picks, weight in zip(chosen, weights, strict=True):
        left = _take_dominant(rows, columns, weight, picks)
        for group in _connected_groups(rows[left], columns[left]):
            cells = left[group]
            picks[cells[_assign(rows[cells], columns[cells], weight[cells])]] = True
    return chosen


def _take_dominant(
    rows: Integers, columns: Integers, weight: Floats, picks: NDArray[np.bool_]
) -> Integers:
    """Pick the cells that are certainly part of a best alignment, and return the undecided.

    A cell that weighs as much as its heaviest rival in its row and that in its column together can
    replace both in any alignment. This settles nearly every cluster without a solver.
    """
    left = np.arange(len(rows))
    while len(left):
        row, column, value = rows[left], columns[left], weight[left]
        best = value >= _rival(row, value) + _rival(column, value)
        picks[left[best]] = True
        undecided = left[~(np.isin(row, row[best]) | np.isin(column, column[best]))]
        if len(undecided) > 0.9 * len(left):
            return undecided
        left = undecided
    return left


def _rival(lines: Integers, value: Floats) -> Floats:
    """For each line's heaviest cell the runner-up's weight, and for the others infinity."""
    order = np.lexsort((-value, lines))
    continues = lines[order][1:] == lines[order][:-1]
    runner_up = np.append(np.where(continues, value[order][1:], 0), 0)
    rival = np.empty_like(value)
    rival[order] = np.where(np.append(False, continues), np.inf, runner_up)
    return rival


def _connected_groups(rows: Integers, columns: Integers) -> list[Integers]:
    if not len(rows):
        return []
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    shifted = columns + rows.max() + 1
    nodes = int(shifted.max()) + 1
    graph = coo_array((np.ones(len(rows)), (rows, shifted)), shape=(nodes, nodes))
    group = connected_components(graph, directed=False)[1][rows]
    order = np.argsort(group, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(group[order])) + 1)


def _assign(rows: Integers, columns: Integers, weight: Floats) -> NDArray[np.bool_]:
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(lines, return_inverse=True)[1] for lines in (rows, columns))
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    if height * width <= _DENSE_CELLS:
        table = np.zeros((height, width))
        table[rows, columns] = weight
        taken_rows, taken_columns = linear_sum_assignment(table, maximize=True)
    else:
        # A spare column lets each row stay unmatched. The solver can cycle on rounding errors, so
        # it gets whole numbers; and it reads a zero as no edge, so all are raised by one.
        spare = np.arange(height)
        values = np.append(np.rint(weight * 2**24), np.zeros(height)) + 1
        places = np.append(rows, spare), np.append(columns, spare + width)
        graph = csr_array((values, tuple(lines.astype(np.int32) for lines in places)))
        taken_rows, taken_columns = min_weight_full_bipartite_matching(graph, maximize=True)
    column_of = np.full(height, -1)
    column_of[taken_rows] = taken_columns
    return np.asarray(column_of[rows] == columns)
