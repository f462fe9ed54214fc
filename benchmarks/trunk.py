"""The trunk of `default` in the core, beside onnxruntime on the same weights, on one thread.

    python benchmarks/trunk.py CORPUS

onnxruntime gets the same rows, ready embedded, and runs only the LSTM layers. The core's time also
holds the embedding, tags, trees and mentions, and handing them to Python. The peak is what
onnxruntime reaches on one large 8-bit product.
"""

import sys
import time
from functools import partial

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import mtsp
from mtsp import _core

ROUNDS = 5
ROWS_AT_ONCE = 32
SIDE = 768
ONNX_GATES = [0, 3, 1, 2]
"""PyTorch has input, forget, cell, output, and ONNX has input, output, forget, cell."""


def session(nodes, constants, inputs):
    graph = helper.make_graph(
        nodes,
        "trunk",
        [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
        [helper.make_empty_tensor_value_info(nodes[-1].output[0])],
        [numpy_helper.from_array(np.asarray(own), name) for name, own in constants.items()],
    )
    sets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=sets, ir_version=8).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def lstm_session(arrays):
    """Each layer adds to the sum of those below it, and reads that sum."""

    def both(layer, name):
        each = [arrays[f"trunk.{layer}.{direction}.{name}"] for direction in (0, 1)]
        return np.stack([np.concatenate([np.split(own, 4)[g] for g in ONNX_GATES]) for own in each])

    nodes, constants, state = [], {"shape": np.array([0, 0, -1])}, "words"
    for layer in sorted({name.split(".")[1] for name in arrays if ".state." in name}):
        steps = [both(layer, f"{part}.weight.steps") for part in ("input", "state")]
        own = {
            "W": both(layer, "input.weight").transpose(0, 2, 1),
            "R": both(layer, "state.weight").transpose(0, 2, 1),
            "B": np.concatenate([both(layer, "input.bias"), both(layer, "state.bias")], 1),
            "W steps": steps[0],
            "R steps": steps[1],
            "zero": np.zeros(steps[0].shape, np.int8),
        }
        constants |= {name + layer: array for name, array in own.items()}
        w, r, b, w_steps, r_steps, zero = (name + layer for name in own)
        inputs = state, w, r, b, "lengths", "", "", "", w_steps, zero, r_steps, zero
        settings = {"direction": "bidirectional", "hidden_size": own["R"].shape[1]}
        node = partial(helper.make_node, domain="com.microsoft", **settings)
        nodes += [
            node("DynamicQuantizeLSTM", inputs, [f"y{layer}"]),
            helper.make_node("Transpose", [f"y{layer}"], [f"t{layer}"], perm=[0, 2, 1, 3]),
            helper.make_node("Reshape", [f"t{layer}", "shape"], [f"r{layer}"]),
        ]
        if state != "words":
            nodes.append(helper.make_node("Add", [state, f"r{layer}"], [f"s{layer}"]))
        state = nodes[-1].output[0]
    return session(nodes, constants, {"words": TensorProto.FLOAT, "lengths": TensorProto.INT32})


def main(corpus):
    model, documents = mtsp.load(), list(mtsp.read(corpus))
    network, random = model._learned.detector, np.random.default_rng(0)
    views = network.views(documents, [True] * len(documents), 1)
    layouts = (
        _core.Layout(own.words, own.sentence_starts, own.paragraph_starts, own.speakers)
        for own in views
    )
    lengths = sorted(end - start for layout in layouts for start, end in layout.rows())
    width = network.arrays["trunk.0.0.input.weight"].shape[1]
    feeds = [
        {"words": random.normal(size=(own[-1], len(own), width)).astype("f4"), "lengths": own}
        for own in np.array_split(np.array(lengths, np.int32), -(-len(lengths) // ROWS_AT_ONCE))
    ]
    lstm = lstm_session(network.arrays)
    product = session(
        [helper.make_node("MatMulInteger", ["rows", "weights"], ["sums"])],
        {"weights": random.integers(-63, 64, (SIDE, SIDE), np.int8)},
        {"rows": TensorProto.UINT8},
    )
    rows = {"rows": random.integers(0, 256, (SIDE, SIDE), np.uint8)}
    layers = (own for name, own in network.arrays.items() if name[6].isdigit() and own.ndim == 2)
    products = sum(lengths) * sum(own.size for own in layers)
    jobs = {
        "peak": (40 * SIDE**3, lambda: [product.run(None, rows) for _ in range(40)]),
        "onnxruntime": (products, lambda: [lstm.run(None, feed) for feed in feeds]),
        "core": (products, lambda: _core.annotate(network.source(), views, network.threshold, 1)),
    }
    rates = dict.fromkeys(jobs, 0)
    for name, (count, job) in [*jobs.items()] * ROUNDS:
        began = time.process_time()
        job()
        rates[name] = max(rates[name], count / (time.process_time() - began))
    print("| | billion products a second | share of the peak |\n|---|---|---|")
    for name, rate in rates.items():
        print(f"| {name} | {rate / 1e9:.1f} | {rate / rates['peak']:.0%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
