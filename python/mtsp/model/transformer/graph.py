"""The ONNX graph of some layers of a BERT or RoBERTa, with 8-bit matrix products."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from mtsp.model.transformer.base import Shape

Floats = NDArray[np.float32]
# Seven bits, so that processors without VNNI cannot saturate their sums of two products.
_WEIGHT_LEVELS = 63
_FUSED = "com.microsoft"


class _Bytes(NamedTuple):
    """A matrix with a step for each token, so that no token's rounding depends on another."""

    values: str
    steps: str
    zero: int


class _Builder:
    """Nodes in the order of their use."""

    def __init__(self, weight: Callable[[str], Floats], shape: Shape) -> None:
        self.graph, self.weight = onnx.GraphProto(name="trunk"), weight
        self.heads, self.first_position, self.epsilon = shape

    def __call__(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are outputs of others or constants, and name its output."""
        graph, names = self.graph, []
        for value in inputs:
            names.append(value if isinstance(value, str) else f"c{len(graph.initializer)}")
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(np.asarray(value), names[-1]))
        output = f"v{len(graph.node)}"
        graph.node.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def _bytes(self, value: str, largest: str, zero: int) -> _Bytes:
        steps = self("Mul", largest, np.float32(1 / (255 - zero)))
        flat = self("Reshape", steps, np.array([-1], np.int64))
        fill = numpy_helper.from_array(np.array([zero], np.uint8))
        zeros = self("ConstantOfShape", self("Shape", flat), value=fill)
        return _Bytes(self("QuantizeLinear", value, flat, zeros, axis=1), steps, zero)

    def signed(self, value: str) -> _Bytes:
        largest = self("ReduceMax", self("Abs", value), axes=[-1])
        return self._bytes(value, self("Add", largest, np.float32(1e-6)), 128)

    def activated(self, value: str) -> _Bytes:
        """GELU never falls below -0.17, for which 16 levels are enough."""
        largest = self("Max", self("ReduceMax", value, axes=[-1]), np.float32(2.6))
        return self._bytes(value, largest, 16)

    def product(self, value: _Bytes, weights: Floats) -> str:
        steps = np.abs(weights).max(axis=1) / _WEIGHT_LEVELS + np.float32(1e-12)
        levels = np.rint(weights / steps[:, None]).astype(np.int8).T
        inputs = value.values, levels, np.float32(1), steps, np.uint8(value.zero)
        return self("Mul", self("MatMulIntegerToFloat", *inputs, domain=_FUSED), value.steps)

    def balanced(self, value: str, norm: str) -> tuple[_Bytes, Floats]:
        """A few dimensions of a layer normalisation's output dwarf the rest, and would leave them
        few levels. These are scaled down, by the factors that the weights must make up for.
        """
        factors = self.weight(f"{norm}.outliers")
        return self.signed(self("Mul", value, 1 / factors)), factors

    def added(self, value: _Bytes, name: str, residue: str) -> str:
        product = self.product(value, self.weight(f"{name}.dense.weight"))
        total = self("Add", self("Add", product, residue), self.weight(f"{name}.dense.bias"))
        return self.normalised(total, name)

    def normalised(self, value: str, name: str) -> str:
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self("LayerNormalization", value, scale, bias, epsilon=self.epsilon)

    def embedded(self, ids: str) -> str:
        weight = self.weight
        places = weight("embeddings.position_embeddings.weight")[self.first_position :]
        places = places + weight("embeddings.token_type_embeddings.weight")[0]
        used = self("Slice", places, np.zeros(1, np.int64), self("Shape", ids, start=1))
        table = weight("embeddings.word_embeddings.weight").astype(np.float16)
        words = self("Cast", self("Gather", table, ids), to=TensorProto.FLOAT)
        return self.normalised(self("Add", words, used), "embeddings")

    def layer(self, state: str, number: int) -> str:
        name, weight = f"encoder.layer.{number}", self.weight
        before = f"encoder.layer.{number - 1}.output" if number else "embeddings"
        given, factors = self.balanced(state, f"{before}.LayerNorm")
        roles = [f"{name}.attention.self.{role}" for role in ("query", "key", "value")]
        products = [self.product(given, weight(f"{role}.weight") * factors) for role in roles]
        biases = np.concatenate([weight(f"{role}.bias") for role in roles])
        mixed = self("MultiHeadAttention", *products, biases, num_heads=self.heads, domain=_FUSED)
        state = self.added(self.signed(mixed), f"{name}.attention.output", state)
        given, factors = self.balanced(state, f"{name}.attention.output.LayerNorm")
        inner = self.product(given, weight(f"{name}.intermediate.dense.weight") * factors)
        inner = self("BiasGelu", inner, weight(f"{name}.intermediate.dense.bias"), domain=_FUSED)
        return self.added(self.activated(inner), f"{name}.output", state)


def graph(weight: Callable[[str], Floats], layers: range, shape: Shape) -> bytes:
    """`input` is one window's piece ids if `layers` starts at 0, and otherwise the states that the
    layer before gave. `weight` gives an array by its name in Hugging Face's RoBERTa.
    """
    node = _Builder(weight, shape)
    state = "input" if layers.start else node.embedded("input")
    for number in layers:
        state = node.layer(state, number)
    given = TensorProto.FLOAT if layers.start else TensorProto.INT64
    sizes: list[str | int] = [1, "n", "d"] if layers.start else [1, "n"]
    node.graph.input.append(helper.make_tensor_value_info("input", given, sizes))
    node.graph.output.append(helper.make_tensor_value_info(state, TensorProto.FLOAT, None))
    sets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    model = helper.make_model(node.graph, opset_imports=sets, ir_version=8)
    return bytes(model.SerializeToString())
