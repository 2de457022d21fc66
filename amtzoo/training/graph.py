"""The door between the two worlds: a torch system as an ONNX graph."""

import io
import json
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import onnxscript.optimizer
import torch

from amtzoo.audio import Samples
from amtzoo.errors import TrainingError
from amtzoo.registry.protocols import Activations
from amtzoo.runtime.graph import INPUT, Graph
from amtzoo.store.config import Config
from amtzoo.training.assembly import TorchModel
from amtzoo.training.modules import System

OPSET = 18
TOLERANCE = 5e-3
REARRANGING = ("Gather", "Reshape", "Transpose")
LARGEST_FOLDED = 1024
"""Bigger constants stay as the operations that make them, which the runtime folds as it loads."""


def run_in_torch(system: System, samples: Samples) -> Activations:
    """What the graph would give for `samples`."""
    device = next(system.parameters()).device
    with torch.no_grad():
        outputs = system.eval()(torch.from_numpy(samples)[None].to(device))
    return {name: values[0].cpu().numpy() for name, values in outputs.items()}


def export_graph(model: TorchModel) -> onnx.ModelProto:
    """A float32 graph for any batch and length, checked against torch at several lengths."""
    window, hop = model.config.window, model.config.hop
    context = window.before + window.after
    probes = [_probe((context + size) * hop) for size in (23, 1, 50, window.size)]
    names = list(run_in_torch(model.system, probes[0]))
    axes = {name: {0: "batch", 1: "frames"} for name in names} | {INPUT: {0: "batch", 1: "samples"}}
    buffer = io.BytesIO()
    # The tracing exporter, since its successor freezes the length of recurrent layers.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.system,
            (torch.from_numpy(probes[0])[None],),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            do_constant_folding=False,
            input_names=[INPUT],
            output_names=names,
            dynamic_axes=axes,
        )
    graph = onnx.load_from_string(buffer.getvalue())
    onnxscript.optimizer.fold_constants(
        graph, output_size_limit=LARGEST_FOLDED, should_fold=_sizes_a_pad
    )
    onnxscript.optimizer.remove_unused_nodes(graph)
    _check(Graph(graph.SerializeToString()), model, probes)
    return graph


def quantise(graph: onnx.ModelProto, calibration: Sequence[Samples]) -> onnx.ModelProto:
    """Run the network's convolutions in int8. The frontend and the heads stay in float."""
    from onnxruntime import quantization

    graph = onnxscript.optimizer.optimize(graph, output_size_limit=LARGEST_FOLDED)
    convolutions = [
        index
        for index, node in enumerate(graph.graph.node)
        if node.op_type == "Conv" and node.name.startswith("/network/")
    ]
    if not convolutions:
        raise TrainingError("an int8 graph needs a network with convolutions")
    for index, node in enumerate(graph.graph.node):
        node.name = node.name or f"node{index}"
    trunk = [node.name for node in graph.graph.node[convolutions[0] : convolutions[-1] + 3]]
    trunk += _rearranging(graph, graph.graph.node[convolutions[0]].input[0])
    feeds = ({INPUT: samples[None]} for samples in calibration)
    # The quantiser logs advice to the root logger that does not apply to this graph.
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "int8.onnx")
            quantization.quantize_static(
                graph,
                path,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Gather"],
                nodes_to_quantize=trunk,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # 8-bit weights can overflow on processors without VNNI.
                extra_options={"CalibMovingAverage": True, "ForceQuantizeNoInputCheck": True},
            )
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)


def serialise(graph: onnx.ModelProto, config: Config) -> bytes:
    """One small file that carries, as metadata, all that an app needs to run and decode it."""
    packed = onnx.ModelProto()
    packed.CopyFrom(graph)
    del packed.graph.value_info[:]
    for node in packed.graph.node:
        node.doc_string = ""  # It can hold the paths of source files.
        del node.metadata_props[:]
    for weight in packed.graph.initializer:
        values = onnx.numpy_helper.to_array(weight)
        if values.dtype == np.float32 and values.size > LARGEST_FOLDED and _fits_half(values):
            name, half = weight.name, f"{weight.name}.half"
            weight.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), half))
            widen = onnx.helper.make_node("Cast", [half], [name], to=onnx.TensorProto.FLOAT)
            packed.graph.node.insert(0, widen)
    metadata = {
        "sample_rate": config.sample_rate,
        "hop": config.hop,
        "window": config.window.size,
        "before": config.window.before,
        "after": config.window.after,
        "thresholds": config.thresholds,
    }
    onnx.helper.set_model_props(packed, {key: json.dumps(each) for key, each in metadata.items()})
    return bytes(packed.SerializeToString())


def _rearranging(graph: onnx.ModelProto, tensor: str) -> Iterator[str]:
    """The nodes that only move the values of `tensor` into place, which is cheaper in bytes."""
    makers = {output: node for node in graph.graph.node for output in node.output}
    while (node := makers.get(tensor)) and node.op_type in REARRANGING:
        yield node.name
        tensor = node.input[0]


def _sizes_a_pad(node: onnxscript.ir.Node) -> bool | None:
    """Once its amounts are constants, a Pad can merge into the convolution after it."""
    feeds_concat = all(user.op_type == "Concat" for user in node.successors())
    return (node.op_type == "ConstantOfShape" and feeds_concat) or None


def _fits_half(values: Samples) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(values, values.astype(np.float16))


def _probe(samples: int) -> Samples:
    """A rising, pulsing tone in noise."""
    ramp = np.arange(samples)
    tone = np.sin(0.1 * ramp * (1 + ramp / samples)) * np.exp(-(ramp % 5000) / 2000)
    return np.asarray(np.random.default_rng(0).normal(0.2 * tone, 0.01), np.float32)


def _check(graph: Graph, model: TorchModel, probes: Sequence[Samples]) -> None:
    for samples in probes:
        frames = len(samples) // model.config.hop
        problem = f"the ONNX graph of {model.config.name} differs from torch at {frames} frames"
        try:
            exported = graph(samples)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise TrainingError(f"{problem}: {error}") from error
        for name, expected in run_in_torch(model.system, samples).items():
            if exported[name].shape != expected.shape or len(expected) != frames:
                raise TrainingError(f"{problem}: {name} has shape {exported[name].shape}")
            if not (gap := np.abs(exported[name] - expected).max()) < TOLERANCE:
                raise TrainingError(f"{problem}: {name} is off by {gap:.3g}")
