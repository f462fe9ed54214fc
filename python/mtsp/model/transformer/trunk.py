"""A BERT or RoBERTa with adapters, run by onnxruntime on the CPU: a vector for each word."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mtsp import cancellation
from mtsp.document import Document
from mtsp.errors import ModelError
from mtsp.extras import install_fix
from mtsp.model.transformer.base import TOKENIZER, WEIGHTS, Base, Shape
from mtsp.model.transformer.pieces import Pieces, Window, pieces

if TYPE_CHECKING:
    from tokenizers import Tokenizer

Floats = NDArray[np.float32]
_LIBRARIES = "onnxruntime", "onnx", "tokenizers", "huggingface_hub", "safetensors"
_ROBERTA = Shape()


def _usual(name: str) -> str:
    """A weight's name without its model's, and as newer files spell it."""
    name = name.removeprefix("roberta.").removeprefix("bert.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def tokenizer(base: Base, folder: Path | None) -> "Tokenizer":
    """Without any padding or truncation that its file asks for."""
    from tokenizers import Tokenizer

    own = Tokenizer.from_file(str(base.file(TOKENIZER, folder)))
    own.no_padding()
    own.no_truncation()
    return own


class Layers:
    """Some of the layers. Each run has one thread and one window, so that no result depends on
    threads or on other texts.

    An array of `adapters` replaces the base's of the same name, and the product of `NAME.up` and
    `NAME.down` is added to `NAME.weight`.
    """

    def __init__(
        self,
        weights: Path,
        adapters: Mapping[str, NDArray[Any]],
        layers: range,
        shape: Shape = _ROBERTA,
    ) -> None:
        import onnxruntime
        from safetensors import safe_open

        from mtsp.model.transformer.graph import graph

        def own(name: str) -> Floats:
            return adapters[name].astype(np.float32)

        def weight(name: str) -> Floats:
            if name in adapters:
                return own(name)
            module, found = name.removesuffix(".weight"), file.get_tensor(stored[name])
            if f"{module}.up" in adapters:
                found = found + own(f"{module}.up") @ own(f"{module}.down")
            return np.asarray(found, np.float32)

        with safe_open(weights, "np") as file:
            stored = {_usual(name): name for name in file.keys()}  # noqa: SIM118
            model = graph(weight, layers, shape)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # The fused sum and normalisation takes over twice as long as its parts.
        self._session = onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def __call__(self, window: NDArray[Any]) -> Floats:
        """The states after the last layer, from piece ids or the states before the first."""
        states: Floats = self._session.run(None, {"input": window[None]})[0][0]
        return states


def by_word(split: Pieces, states: Iterable[Floats]) -> Floats:
    """The mean of each word's pieces, from the states of each window."""
    kept = np.concatenate([own[w.kept] for w, own in zip(split.windows, states, strict=True)])
    vectors = kept[split.firsts]
    for at in np.flatnonzero(split.ends - split.firsts > 1):
        vectors[at] = kept[split.firsts[at] : split.ends[at]].mean(axis=0)
    return vectors


class Transformer:
    """The first `layers` layers of `base`, whose files are in `folder` or else downloaded."""

    def __init__(
        self, base: Base, adapters: Mapping[str, NDArray[Any]], layers: int, folder: Path | None
    ) -> None:
        try:
            for library in _LIBRARIES:
                import_module(library)
        except ImportError as error:
            raise ModelError(
                f"the model needs {error.name}, which is not installed",
                fix=install_fix("accurate"),
            ) from None
        self._tokenizer, weights = tokenizer(base, folder), base.file(WEIGHTS, folder)
        self._layers = Layers(weights, adapters, range(layers), base.shape(folder))

    def __call__(self, documents: Sequence[Document], threads: int) -> list[Floats | None]:
        """A matrix for each document that has words."""

        def read(window: Window) -> Floats:
            return self._layers(window.ids)

        def awaited(states: Floats) -> Floats:
            cancellation.check()
            return states

        split = [pieces(self._tokenizer, own) if own.words else None for own in documents]
        with cancellation.workers(threads) as executor:
            runs = [executor.map(read, own.windows if own else ()) for own in split]
            return [
                by_word(own, map(awaited, run)) if own else None
                for own, run in zip(split, runs, strict=True)
            ]
