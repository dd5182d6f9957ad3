"""Writes a network as ONNX, with 8-bit matrix products.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch, so that a sentence's
score would depend on its neighbours. Here each piece has its own scale, and the products are
exact integers: the output is the same for any batch and any number of threads.
"""

import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnx.helper import make_node, make_opsetid

from konkyo_pipeline.models.network.model import Network

# AVX2 adds two products in 16 bits: 2 x 255 x 64 is the most that cannot overflow.
_LARGEST_WEIGHT = 64
_CONSTANTS = {
    "last_axis": np.array([-1]),
    "step": np.array(1 / 127, np.float32),
    "zero": np.array(128, np.uint8),
}


def export(network: Network, path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    example = (torch.full((3, 7), 5), torch.zeros((3, 7), dtype=torch.long))
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            example,
            input_names=["ids", "segments"],
            dynamic_shapes=[{0: "rows", 1: "pieces"}] * 2,
            opset_version=20,
            verbose=False,
        )
    assert program
    # Taken out before the graph is serialised, which would copy them all twice.
    weights = program.model.graph.initializers
    arrays = {
        name: value.const_value.numpy()
        for name, value in weights.items()
        if value.const_value is not None
    }
    weights.clear()
    model = program.model_proto
    _quantise(model, arrays | _CONSTANTS)
    onnx.save(model, path)


def _quantise(model: onnx.ModelProto, arrays: dict[str, np.ndarray]) -> None:
    graph = model.graph
    nodes: dict[str, onnx.NodeProto] = {}
    for node in graph.node:
        # Stack traces would put this machine's paths into the model and its fingerprint.
        del node.metadata_props[:]
        is_linear = node.op_type == "MatMul" and node.input[1] in arrays
        is_table = node.op_type == "Gather" and node.input[0] in arrays
        lowered = _integer_product if is_linear else _halved_lookup if is_table else None
        # Keyed by output, so that query, key and value share one quantised input.
        for made in lowered(node, arrays) if lowered else [node]:
            nodes.setdefault(made.output[0], made)
    used = {name for node in nodes.values() for name in node.input}
    for replaced in (graph.node, graph.initializer, graph.value_info, graph.metadata_props):
        del replaced[:]
    graph.node.extend(nodes.values())
    graph.initializer.extend(numpy_helper.from_array(a, n) for n, a in arrays.items() if n in used)
    model.opset_import.append(make_opsetid("com.microsoft", 1))


def _halved_lookup(node: onnx.NodeProto, arrays: dict[str, np.ndarray]) -> Iterator[onnx.NodeProto]:
    """A table that was published in float16 is kept so, which loses nothing."""
    (table, ids), y = node.input, node.output[0]
    half = arrays[table].astype(np.float16)
    if arrays[table].dtype != np.float32 or not np.array_equal(half, arrays[table]):
        yield node
        return
    arrays[f"{table}.half"] = half
    yield make_node("Gather", [f"{table}.half", ids], [f"{y}.half"])
    yield make_node("Cast", [f"{y}.half"], [y], to=onnx.TensorProto.FLOAT)


def _integer_product(
    node: onnx.NodeProto, arrays: dict[str, np.ndarray]
) -> Iterator[onnx.NodeProto]:
    (x, w), y = node.input, node.output[0]
    steps = np.abs(arrays[w]).max(axis=0).clip(1e-12) / _LARGEST_WEIGHT
    arrays[f"{w}.int"], arrays[f"{w}.steps"] = np.round(arrays[w] / steps).astype(np.int8), steps
    yield make_node("Abs", [x], [f"{x}.abs"])
    yield make_node("ReduceMax", [f"{x}.abs", "last_axis"], [f"{x}.peak"])
    yield make_node("Div", [x, f"{x}.peak"], [f"{x}.unit"])
    yield make_node("QuantizeLinear", [f"{x}.unit", "step", "zero"], [f"{x}.int"])
    inputs = [f"{x}.int", f"{w}.int", "step", f"{w}.steps", "zero"]
    yield make_node("MatMulIntegerToFloat", inputs, [f"{y}.unit"], domain="com.microsoft")
    yield make_node("Mul", [f"{y}.unit", f"{x}.peak"], [y])
