import io

import numpy as np
import pytest
import torch

from amtzoo.runtime.graph import INPUT, Graph
from amtzoo.training.spectrum import power_spectrum


class Spectrum(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.size = size

    def forward(self, audio):
        return power_spectrum(audio, self.size, 32)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("size", [32, 96, 101])
def test_the_exported_spectrum_is_the_one_that_was_trained_on(size):
    audio = torch.randn(1, 320, generator=torch.Generator().manual_seed(0))
    torch.onnx.export(
        Spectrum(size), (audio,), file := io.BytesIO(), dynamo=False, input_names=[INPUT]
    )
    [exported] = Graph(file.getvalue())(audio[0].numpy()).values()
    np.testing.assert_allclose(exported, Spectrum(size)(audio)[0], atol=1e-3)
