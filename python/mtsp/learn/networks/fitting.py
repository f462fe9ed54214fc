"""The training loop of a network, which checkpoints and resumes."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mtsp.learn.networks.batch import Batch
from mtsp.learn.networks.heads import Heads
from mtsp.learn.networks.lessons import Lesson
from mtsp.learn.networks.losses import WEIGHTS, losses

Step = Sequence[Lesson]
_WARM_UP = 0.03
_SECONDS = 120
"""Between checkpoints."""


class Network(nn.Module):
    """A trunk, which gives each word of a batch a vector, and the heads."""

    def __init__(self, trunk: nn.Module, heads: Heads) -> None:
        super().__init__()
        self.trunk, self.heads = trunk, heads


class Rates(NamedTuple):
    """The learning rates at their height. They rise briefly, and then fall in a line to zero."""

    trunk: float
    heads: float
    table: float = 0.0
    """Of embeddings with sparse gradients."""
    decay: float = 0.01


def steps(lessons: Iterable[Lesson], words: int, random: Random) -> list[Step]:
    """The lessons in a random order, in steps of about so many words."""
    shuffled, size = [own for own in lessons if own.document.words], words
    random.shuffle(shuffled)
    result: list[list[Lesson]] = []
    for lesson in shuffled:
        length = len(lesson.document.words)
        if size + length / 2 > words:
            result.append([])
            size = 0
        result[-1].append(lesson)
        size += length
    return list(result)


def _optimisers(network: Network, rates: Rates) -> list[torch.optim.Optimizer]:
    sparse = {own.weight for own in network.modules() if getattr(own, "sparse", False)}
    parts = (network.trunk, rates.trunk), (network.heads, rates.heads)
    groups = [
        {"params": [own for own in part.parameters() if own not in sparse], "lr": rate}
        for part, rate in parts
    ]
    dense = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=rates.decay, fused=True)
    return [dense, torch.optim.SparseAdam(list(sparse), rates.table)] if sparse else [dense]


def fit(
    network: Network,
    plan: Sequence[Step],
    rates: Rates,
    checkpoint: Path,
    report: Callable[[str], None] = print,
    vectors: Callable[[Batch], Tensor] | None = None,
    count: Callable[[int], None] = lambda done: None,
) -> None:
    """Take the steps of `plan` that `checkpoint` has not, and `count` them. `vectors` stands in for
    the trunk.
    """
    optimisers, done = _optimisers(network, rates), 0
    groups = [(group, group["lr"]) for own in optimisers for group in own.param_groups]
    if checkpoint.exists():
        done, weights, states = torch.load(checkpoint)
        network.load_state_dict(weights)
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(state)
        loaded = (group for own in optimisers for group in own.param_groups)
        groups = [(group, rate) for group, (_, rate) in zip(loaded, groups, strict=True)]
    network.train()
    usual = sum(len(own.document.words) for step in plan for own in step) / len(plan)
    totals, words, since = Counter[str](), Counter[str](), time.monotonic()
    for number in range(done, len(plan)):
        torch.manual_seed(number)
        for group, rate in groups:
            group["lr"] = rate * min((number + 1) / (_WARM_UP * len(plan)), 1 - number / len(plan))
        batch = Batch([lesson.document for lesson in plan[number]])
        parts = losses(network.heads, (vectors or network.trunk)(batch), batch, plan[number])
        torch.stack([WEIGHTS[name] * own for name, own in parts.items()]).sum().div(
            usual
        ).backward()
        dense = [own for group in optimisers[0].param_groups for own in group["params"]]
        nn.utils.clip_grad_norm_(dense, 1.0, foreach=True)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        count(number + 1)
        for name, own in parts.items():
            totals[name] += own.item()
            words[name] += len(batch)
        if (seconds := time.monotonic() - since) > _SECONDS or number + 1 == len(plan):
            states = [optimiser.state_dict() for optimiser in optimisers]
            torch.save((number + 1, network.state_dict(), states), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            means = ", ".join(f"{name} {totals[name] / words[name]:.4f}" for name in sorted(totals))
            pace = f"{words['presence'] / seconds:,.0f} words a second"
            report(f"{checkpoint.stem}: step {number + 1} of {len(plan)}, {pace}; {means}")
            totals, words, since = Counter(), Counter(), time.monotonic()
    network.eval()
