"""Running an ONNX graph."""

import os
from typing import Literal

import numpy as np

from amtzoo.audio import Samples
from amtzoo.errors import ModelError
from amtzoo.registry.protocols import Activations

INPUT = "audio"
_EXTERNAL_FOLDER = "session.model_external_initializers_file_folder_path"
Device = Literal["cpu", "cuda"]
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}

# ONNX Runtime reads this as it is imported; its own switch can come too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Graph:
    """Maps samples of shape (samples,) to activations. Many threads may call one graph."""

    def __init__(self, content: bytes, device: Device = "cpu") -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # In case the host program imported it first.
        if device not in PROVIDERS:
            raise ModelError(f"device must be cpu or cuda, not {device!r}")
        provider = PROVIDERS[device]
        if provider not in onnxruntime.get_available_providers():
            raise ModelError("this ONNX Runtime has no CUDA: install onnxruntime-gpu in its place")
        options = onnxruntime.SessionOptions()
        # Whole windows run side by side, which scales better than splitting each operator.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        options.log_severity_level = 4  # What fails is raised, and need not be logged too.
        # A graph can name files to read, by default in the working directory. Here there are none.
        options.add_session_config_entry(_EXTERNAL_FOLDER, os.devnull)
        try:
            self._session = onnxruntime.InferenceSession(content, options, [provider])
        except Exception as error:  # Its errors share no narrower base.
            cause = " ".join(str(error).split())
            raise ModelError(f"ONNX Runtime cannot load the graph: {cause}") from error
        if provider not in self._session.get_providers():  # It fell back to the CPU by itself.
            raise ModelError("ONNX Runtime cannot start CUDA: check the driver, CUDA and cuDNN")
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, samples: Samples) -> Activations:
        outputs = self._session.run(None, {INPUT: samples[np.newaxis]})
        return {name: output[0] for name, output in zip(self._names, outputs, strict=True)}
