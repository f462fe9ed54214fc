"""A transformer as a trunk, whose upper layers are tuned through low-rank adapters."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, RobertaConfig, logging

from mtsp.learn.networks.batch import NARROW, Batch
from mtsp.learn.networks.frozen import Frozen
from mtsp.model.transformer.base import CONFIG, WEIGHTS, Base
from mtsp.model.transformer.trunk import Floats

_ADAPTED = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "intermediate.dense", "output.dense"),
)
_ROBERTA = {
    **{"vocab_size": 50265, "max_position_embeddings": 514},
    **{"type_vocab_size": 1, "layer_norm_eps": 1e-5},
}
"""Where RoBERTa-base differs from the defaults."""


def pretrained(base: Base, layers: int, folder: Path | None = None) -> Any:
    """Without dropout, which takes a third of the time on a CPU."""
    config = RobertaConfig(**_ROBERTA)
    if CONFIG in base.checksums:
        config = AutoConfig.from_pretrained(base.file(CONFIG, folder))
    config.num_hidden_layers = layers
    config.hidden_dropout_prob = config.attention_probs_dropout_prob = 0.0
    # It would list the layers that are left out.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    files = base.file(WEIGHTS, folder).parent
    return AutoModel.from_pretrained(files, config=config, add_pooling_layer=False).float()


def outliers(model: Any, ids: Sequence[int]) -> dict[str, Floats]:
    """For each layer normalisation, the factors that bring its largest dimensions towards the
    rest. On a sample text, this power left the least error after ten 8-bit layers.
    """
    factors: dict[str, Floats] = {}
    names = {module: name for name, module in model.named_modules() if name.endswith("LayerNorm")}

    def measure(module: nn.Module, _: object, states: Tensor) -> None:
        sizes = states[0].square().mean(0).sqrt()
        own = (sizes / sizes.median() / 2).clamp(min=1) ** 0.6
        factors[f"{names[module]}.outliers"] = own.half().float().numpy()

    hooks = [module.register_forward_hook(measure) for module in names]
    with torch.no_grad():
        model(torch.tensor(ids)[None])
    for hook in hooks:
        hook.remove()
    return factors


class Adapter(nn.Module):
    """A frozen linear layer plus `up @ down`, and a bias that is tuned."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = layer.weight.detach().to(NARROW)
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))
        self.bias = nn.Parameter(layer.bias.detach())

    def forward(self, states: Tensor) -> Tensor:
        states = states.to(NARROW)
        product = nn.functional.linear(states, self.frozen, self.bias.to(NARROW))
        low = nn.functional.linear(states, self.down.to(NARROW))
        return product.addmm_(low, self.up.to(NARROW).T)


def _attended(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """One window's attention. At 16 bits on a CPU, this takes half the time of PyTorch's own."""
    length, padding = len(queries), -len(queries) % 16
    queries, keys, values = (
        nn.functional.pad(own.transpose(0, 1), (0, 0, 0, padding))
        for own in (queries * queries.shape[2] ** -0.5, keys, values)
    )
    scores = queries @ keys.mT
    scores.detach()[:, :, length:] = -1e4
    return (scores.softmax(2) @ values)[:, :length].transpose(0, 1)


def _layer(layer: Any, states: Tensor, lengths: list[int]) -> Tensor:
    """One layer over many windows, which share its matrix products."""
    own, narrow = layer.attention.self, states.to(NARROW)
    roles = (
        role(narrow).unflatten(1, (own.num_attention_heads, -1)).split(lengths)
        for role in (own.query, own.key, own.value)
    )
    joined = torch.cat([_attended(*window) for window in zip(*roles, strict=True)]).flatten(1)
    states = layer.attention.output(joined, states)
    result: Tensor = layer.output(layer.intermediate(states), states)
    return result


class Adapted(nn.Module):
    """The layers of `model` above the frozen ones."""

    def __init__(self, model: Any, frozen: Frozen, rank: int) -> None:
        super().__init__()
        self.frozen, self.width = frozen, int(model.config.hidden_size)
        layers = list(enumerate(model.encoder.layer))[frozen.layers :]
        self.layer = nn.ModuleDict({str(number): layer for number, layer in layers})
        for _, layer in layers:
            for name in _ADAPTED:
                layer.set_submodule(name, Adapter(layer.get_submodule(name), rank))

    def forward(self, batch: Batch) -> Tensor:
        """A vector for each word: the mean of its pieces."""
        split = [self.frozen.pieces(document) for document in batch.documents]
        windows = [window for own in split for window in own.windows]
        lengths = [len(window.ids) for window in windows]
        # oneDNN compiles a kernel for each shape that it meets, so there are few.
        padding = np.zeros((64 - sum(lengths) % 64, self.width), np.float16)
        states = torch.from_numpy(np.concatenate([*map(self.frozen.states, windows), padding]))
        states = states.float()
        for layer in self.layer.values():
            states = _layer(layer, states, [*lengths, len(padding)])

        places = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
        kept = np.concatenate([own[w.kept] for own, w in zip(places, windows, strict=True)])
        shifts = np.cumsum([0, *(own.ends[-1] for own in split)])
        firsts = np.concatenate([own.firsts + at for own, at in zip(split, shifts, strict=False)])
        counts = np.concatenate([own.ends - own.firsts for own in split])
        bags = np.cumsum(counts) - counts
        members = kept[np.repeat(firsts - bags, counts) + np.arange(counts.sum())]
        return nn.functional.embedding_bag(torch.tensor(members), states, torch.tensor(bags))

    def standardise(self, batch: Batch) -> None:
        """Give each dimension of the vectors no mean and the same spread, as heads learn best."""
        norm: Any = [*self.layer.values()][-1].get_submodule("output.LayerNorm")
        with torch.no_grad():
            spread, mean = torch.std_mean(self(batch), dim=0)
            norm.weight.div_(spread)
            norm.bias.sub_(mean).div_(spread)

    def arrays(self) -> dict[str, np.ndarray]:
        """All that was tuned, as `Layers` takes it."""
        tuned = self.named_parameters(prefix="encoder")
        return {name: value.detach().half().numpy() for name, value in tuned}
