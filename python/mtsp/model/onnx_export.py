"""ONNX graphs whose outputs are a transformer's middle layer and its attention.

The last layers serve the pretraining task, and say less about reference than the middle ones.
This module needs the `encoder` extra. Unusable files raise whatever their readers raise.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")
"""The values of `model_type` whose weights `built` understands."""
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
# Seven bits, so that processors without VNNI cannot saturate their sums of two products.
_WEIGHT_LEVELS = 63


def _layers(count: int, last: bool) -> tuple[int, int]:
    """Of `count` layers, how many give the vectors, and how many give their attention."""
    if last:
        return count, 0
    return max(1, 7 * count // 12), max(min(count, 6), 2 * count // 3)


def _outputs(names: list[str]) -> list[onnx.ValueInfoProto]:
    return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]


def _is_normalisation(node: onnx.NodeProto, makers: dict[str, onnx.NodeProto]) -> bool:
    """Whether a node ends a layer normalisation, which older exports spell out."""
    nodes = [node]
    for operation in "Add", "Mul", "Div", "Sqrt":
        if not (nodes := [own for own in nodes if own.op_type == operation]):
            return node.op_type == "LayerNormalization"
        nodes = [makers[name] for own in nodes for name in own.input if name in makers]
    return True


def tapped(file: Path, last: bool) -> bytes:
    """An exported graph with those outputs. One that hides its layers keeps its first output."""
    model = onnx.load(file)
    graph = model.graph
    makers = {name: node for node in graph.node for name in node.output}
    inputs, attention, latest = [], [], ""
    for node in graph.node:
        if _is_normalisation(node, makers):
            latest = node.output[0]
        elif node.op_type == "Softmax" and latest:
            inputs.append(latest)
            attention.append(node.output[0])
    middle, depth = _layers(len(attention), last)
    names = [inputs[middle], *attention[:depth]] if middle < len(inputs) else [graph.output[0].name]
    del graph.output[:]
    graph.output.extend(_outputs(names))
    # A subgraph reads values that its node does not list.
    if not any(own.HasField("g") for node in graph.node for own in node.attribute):
        needed = set(names)
        for at in reversed(range(len(graph.node))):
            if needed.isdisjoint(graph.node[at].output):
                del graph.node[at]
            else:
                needed.update(graph.node[at].input)
    return bytes(model.SerializeToString())


class _Builder:
    """Nodes in the order of their use, over the weights of one safetensors file."""

    def __init__(self, file: Any, epsilon: float) -> None:
        self.graph = onnx.GraphProto(name="encoder")
        self._file, self._epsilon = file, epsilon
        self._keys = {}
        for key in list(file.keys()):
            *path, last = key.removeprefix("bert.").removeprefix("roberta.").split(".")
            self._keys[".".join([*path, _OLD_NAMES.get(last, last)])] = key

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._file.get_tensor(self._keys[name]), np.float32)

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

    def normalised(self, value: str, name: str) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self("LayerNormalization", value, scale, bias, epsilon=self._epsilon)

    def quantised(self, value: str) -> tuple[str, str]:
        """Bytes, and a scale for each token, so that no token's rounding depends on another."""
        largest = self("Add", self("ReduceMax", self("Abs", value), axes=[-1]), np.float32(1e-6))
        shares = self("Div", value, largest)
        return self("QuantizeLinear", shares, np.float32(1 / 127), np.uint8(128)), largest

    def linear(self, value: tuple[str, str], name: str) -> str:
        weights = self.weight(f"{name}.weight")
        steps = np.abs(weights).max(axis=1) / _WEIGHT_LEVELS + np.float32(1e-12)
        levels = np.rint(weights / steps[:, None]).astype(np.int8).T
        product = self(
            "MatMulIntegerToFloat",
            *(value[0], levels, np.float32(1 / 127), steps, np.uint8(128)),
            domain="com.microsoft",
        )
        return self("Add", self("Mul", product, value[1]), self.weight(f"{name}.bias"))


def built(file: Path, configuration: Path, last: bool) -> bytes:
    """The graph of a BERT or RoBERTa checkpoint, with 8-bit matrix products."""
    config = json.loads(configuration.read_bytes())
    family, heads, width = (
        config.get(key) for key in ("model_type", "num_attention_heads", "hidden_size")
    )
    plain = config.get("position_embedding_type", "absolute") == "absolute"
    if family not in FAMILIES or config.get("hidden_act") != "gelu" or not plain:
        raise ValueError(f"safetensors are read only for plain {', '.join(FAMILIES)} models")
    middle, depth = _layers(config["num_hidden_layers"], last)
    with safe_open(file, "np") as opened:
        node = _Builder(opened, config["layer_norm_eps"])
        first = 0 if family == "bert" else config["pad_token_id"] + 1
        places = node.weight("embeddings.position_embeddings.weight")[first:]
        places = places + node.weight("embeddings.token_type_embeddings.weight")[0]
        used = node("Slice", places, np.zeros(1, np.int64), node("Shape", "input_ids", start=1))
        words = node("Gather", node.weight("embeddings.word_embeddings.weight"), "input_ids")
        states = [node.normalised(node("Add", words, used), "embeddings.LayerNorm")]
        attention = []

        def by_head(value: tuple[str, str], name: str, order: list[int]) -> str:
            split = node("Reshape", node.linear(value, name), np.array([0, 0, heads, -1], np.int64))
            return node("Transpose", split, perm=order)

        def added(value: str, name: str, residue: str) -> str:
            total = node("Add", node.linear(node.quantised(value), f"{name}.dense"), residue)
            return node.normalised(total, f"{name}.LayerNorm")

        for layer in range(max(middle, depth)):
            name, given = f"encoder.layer.{layer}", node.quantised(states[-1])
            queries = by_head(given, f"{name}.attention.self.query", [0, 2, 1, 3])
            keys = by_head(given, f"{name}.attention.self.key", [0, 2, 3, 1])
            queries = node("Mul", queries, np.float32((width // heads) ** -0.5))
            attention.append(node("Softmax", node("MatMul", queries, keys)))
            if layer + 1 == depth > middle:
                break
            values = by_head(given, f"{name}.attention.self.value", [0, 2, 1, 3])
            mixed = node("Transpose", node("MatMul", attention[-1], values), perm=[0, 2, 1, 3])
            mixed = node("Reshape", mixed, np.array([0, 0, -1], np.int64))
            state = added(mixed, f"{name}.attention.output", states[-1])
            inner = node.linear(node.quantised(state), f"{name}.intermediate.dense")
            inner = node("Gelu", inner, domain="com.microsoft")
            states.append(added(inner, f"{name}.output", state))
    graph = node.graph
    graph.input.append(helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["n", "m"]))
    graph.output.extend(_outputs([states[middle], *attention[:depth]]))
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return bytes(helper.make_model(graph, opset_imports=sets, ir_version=8).SerializeToString())
