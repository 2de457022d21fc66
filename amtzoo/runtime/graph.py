"""Running an ONNX graph."""

import os

import numpy as np

from amtzoo.audio import Samples
from amtzoo.errors import ModelError
from amtzoo.registry.protocols import Activations

INPUT = "audio"

# ONNX Runtime reads this as it is imported; its own switch can come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Graph:
    """Maps samples of shape (samples,) to activations. Many threads may call one graph."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # In case the host program imported it first.
        options = onnxruntime.SessionOptions()
        # Whole windows run side by side, which scales better than splitting each operator.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower base.
            raise ModelError(f"ONNX Runtime cannot load the graph: {error}") from error
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, samples: Samples) -> Activations:
        outputs = self._session.run(None, {INPUT: samples[np.newaxis]})
        return {name: output[0] for name, output in zip(self._names, outputs, strict=True)}
