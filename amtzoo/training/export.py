"""Turning torch weights into a finished model folder."""

from collections.abc import Sequence
from pathlib import Path

import onnx
import safetensors.torch
import torch
from msgspec.structs import replace

from amtzoo.audio import Samples
from amtzoo.runtime.graph import Graph
from amtzoo.store.config import Config
from amtzoo.store.folder import GRAPH, WEIGHTS, ModelFolder
from amtzoo.training.assembly import TorchModel
from amtzoo.training.graph import export_graph, quantise, serialise
from amtzoo.training.validation import Validation


def write_model(
    model: TorchModel,
    output: Path,
    validation: Validation | None = None,
    calibration: Sequence[Samples] = (),
) -> ModelFolder:
    """Write a folder that `load` accepts.

    With `calibration` audio, the graph is int8. With `validation`, the thresholds are tuned and
    the scores measured, both on the very graph that is written.
    """
    # Matrices are stored in half precision. Rounding them first makes both files agree exactly.
    weights = {
        name: (tensor.half() if tensor.ndim > 1 and tensor.is_floating_point() else tensor).clone(
            memory_format=torch.contiguous_format
        )
        for name, tensor in model.system.cpu().state_dict().items()
    }
    model.load_weights(weights)
    graph = export_graph(model)
    config = replace(
        model.config, precision="int8" if calibration else "float32", scores={}, speed={}
    )
    if calibration:
        graph = quantise(graph, calibration)
    if validation:
        config = validation.tuned(config, Graph(graph.SerializeToString()))
    files = {WEIGHTS: safetensors.torch.save(weights), GRAPH: serialise(graph, config)}
    return ModelFolder.write(output, config, files)


def rewrite(folder: ModelFolder, config: Config, output: Path) -> ModelFolder:
    """Write the weights of `folder` under `config`, with a card and a graph that agree with it."""
    files = {name: folder.read(name) for name in folder.config.files}
    if GRAPH in files:
        files[GRAPH] = serialise(onnx.load_from_string(files[GRAPH]), config)
    return ModelFolder.write(output, config, files)
