"""A model's network in PyTorch, where it can be tuned, and from where it is stored again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mtsp import _core
from mtsp.document import Document
from mtsp.learn.networks.batch import Batch
from mtsp.learn.networks.export import dequantised, quantised
from mtsp.learn.networks.fitting import Network
from mtsp.learn.networks.heads import Heads, Sizes
from mtsp.learn.networks.lessons import Floats
from mtsp.learn.networks.recurrent import Recurrent
from mtsp.model import neural
from mtsp.model.feature_view import view

SIZES = Sizes(
    hidden=384, mention=384, arc_rank=64, pair_rank=96, pair_hidden=160, window=112, best=16
)
"""Of the heads over a transformer."""
_RANK = 32
_DROPOUT, _SMALL_DROPOUT = 0.15, 0.1
_SAMPLE = 4
"""The documents on which a new trunk's vectors are standardised."""


def _heads(stored: neural.Network, dropout: float) -> Heads:
    weights, design = dequantised(stored.arrays, "heads"), stored.design
    weights.pop(neural.REVIEW.removeprefix("heads."), None)
    hidden, width = weights["hidden.weight"].shape
    pair_hidden, pair_rank = weights["antecedents.product.weight"].shape
    mention, arc, edge, role = (
        len(weights[f"{name}.bias"]) for name in ("mention.0", "arcs.1", "edge_keys.0", "roles.0")
    )
    sizes = Sizes(
        *(hidden, mention, arc, pair_rank, pair_hidden, design.window, design.best, edge, role)
    )
    heads = Heads(width, sizes, design.labels, dropout)
    heads.load_state_dict(weights | {"foreign.weight": heads.foreign.weight})
    return heads


def _recurrent(stored: neural.Network) -> Recurrent:
    assert stored.lexicon is not None
    weights = dequantised(stored.arrays, "trunk")
    layers = sum(name.endswith(".0.state.weight") for name in weights)
    embedding, state = (weights[f"{name}.weight"].shape[1] for name in ("facts", "0.0.state"))
    trunk = Recurrent(stored.lexicon, embedding, state, layers, _SMALL_DROPOUT)
    trunk.load(weights)
    return trunk


def _adapted(stored: neural.Network, outliers: Mapping[str, Floats], work: Path) -> nn.Module:
    from mtsp.learn.networks import adapted
    from mtsp.learn.networks.frozen import Frozen

    base, folder = stored.design.base, Path(own) if (own := stored.design.folder) else None
    assert base is not None
    weights = dequantised({n: a for n, a in stored.arrays.items() if n not in outliers}, "encoder")
    lowest = min(int(name.split(".")[1]) for name in weights)
    rank = len(weights[f"layer.{lowest}.output.dense.down"])
    model = adapted.pretrained(base, stored.design.depth, folder)
    trunk = adapted.Adapted(model, Frozen(base, outliers, lowest, work, folder), rank)
    trunk.load_state_dict(weights)
    return trunk


@dataclass
class Tunable:
    """The weights, and all else that a stored network has."""

    network: Network
    design: neural.Design
    outliers: Mapping[str, NDArray[Any]]
    """A transformer's factors, which are measured and not learned."""
    review: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The review's weights, if there are any, which stay as they are."""

    @classmethod
    def of(cls, stored: neural.Network, work: Path) -> Self:
        """The folder `work` keeps the states of a transformer's frozen layers."""
        review = {name: own for name, own in stored.arrays.items() if name == neural.REVIEW}
        if stored.design.base is None:
            network = Network(_recurrent(stored), _heads(stored, _SMALL_DROPOUT))
            return cls(network.eval(), stored.design, {}, review)
        outliers = {name: own for name, own in stored.arrays.items() if name.endswith(".outliers")}
        network = Network(_adapted(stored, outliers, work), _heads(stored, _DROPOUT))
        return cls(network.eval(), stored.design, outliers, review)

    @classmethod
    def over(
        cls, encoder: str, labels: neural.Labels, sample: Sequence[Document], work: Path
    ) -> Self:
        """New heads over five sixths of an encoder's layers, of which half of all stay frozen."""
        from mtsp.learn.networks import adapted, encoders
        from mtsp.learn.networks.frozen import Frozen

        base, folder, layers = encoders.find(encoder)
        depth, lowest = layers - layers // 6, layers // 2
        model, outliers = adapted.pretrained(base, depth, folder), dict[str, Floats]()
        frozen = Frozen(base, outliers, lowest, work, folder)
        outliers |= adapted.outliers(model, frozen.pieces(sample[0]).windows[0].ids.tolist())
        trunk = adapted.Adapted(model, frozen, _RANK)
        trunk.standardise(Batch(sample[:: -(-len(sample) // _SAMPLE)]))
        design = neural.Design(
            labels=labels,
            window=SIZES.window,
            best=SIZES.best,
            base=base,
            depth=depth,
            folder=str(folder) if folder else None,
        )
        network = Network(trunk, Heads(trunk.width, SIZES, labels, _DROPOUT))
        return cls(network.eval(), design, outliers)

    @torch.no_grad()
    def vectors(self, document: Document) -> Tensor:
        return self.network.trunk(Batch([document]))

    def scores(self, stored: neural.Network, document: Document) -> "_core.Scores":
        """All that `stored`, whose weights it still has, says of a document."""
        design = self.design
        vectors = self.vectors(document).numpy() if design.base else None
        shown = view(document, ())._replace(vectors=vectors)
        return stored.core.scores(shown, design.threshold, design.window, design.best)

    def retype(self, types: tuple[str, ...], shares: Floats) -> None:
        """Give it other types. Each starts as its row of `shares` mixes the old ones."""
        old, mixture = self.network.heads.types, torch.tensor(shares)
        new = self.network.heads.types = nn.Linear(old.in_features, len(types))
        new.load_state_dict({name: mixture @ own for name, own in old.state_dict().items()})
        labels = self.design.labels._replace(types=types)
        self.design = self.design.model_copy(update={"labels": labels})

    def stored(self) -> neural.Network:
        """The network as a model holds it."""
        trunk: Any = self.network.trunk
        heads = quantised(self.network.heads.weights(), "heads") | dict(self.review)
        if self.design.base:
            return neural.Network(self.design, heads | trunk.arrays() | dict(self.outliers))
        arrays = heads | quantised(trunk.weights(), "trunk")
        return neural.Network(self.design, arrays, trunk.lexicon)
