import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from amtzoo.runtime.graph import Graph
from amtzoo.store.config import Component
from amtzoo.store.folder import GRAPH
from amtzoo.training.assembly import TorchModel
from amtzoo.training.export import write_model
from amtzoo.training.graph import run_in_torch
from amtzoo_hilbert.analysis import frequency_response, shift_variation, sparsity
from amtzoo_hilbert.filters import centres, convolve_circularly, hilbert_transform, variable_q
from amtzoo_hilbert.frontend import Hilbert, divergence
from sounds import SCALE, tones

AUDIO = torch.from_numpy(tones(SCALE)[: 40 * 512])[None]


def small(**settings):
    torch.manual_seed(0)
    return Hilbert(per_octave=12, **settings)


def test_the_default_is_the_published_size():
    assert Hilbert().kernels().shape == (252, 3149)


@pytest.mark.parametrize("taps", [64, 65])
def test_analytic_filters_have_no_negative_frequencies(taps):
    real = torch.randn(3, taps)
    imaginary = hilbert_transform(real)
    spectrum = torch.fft.fft(torch.complex(real, imaginary))
    assert spectrum[:, taps // 2 + 1 :].abs().max() < 1e-4
    kernel = hilbert_transform(torch.eye(taps)[0])
    torch.testing.assert_close(convolve_circularly(real, kernel), imaginary)


def test_analytic_filters_are_shift_invariant_and_classic_random_ones_are_not():
    assert shift_variation(variable_q(12)) < 0.001
    assert shift_variation(small(start="random").kernels()) < 0.01
    assert shift_variation(small(start="random", filters="classic").kernels()) > 0.1


def test_sparsity_counts_what_can_be_dropped():
    assert sparsity(torch.eye(10)) == pytest.approx(0.9)
    assert sparsity(torch.ones(2, 10)) == 0


@pytest.mark.parametrize("filters", ["analytic", "classic"])
def test_a_tone_and_a_click_land_on_their_bin_and_frame(filters):
    frontend = small(filters=filters).eval()
    tone = torch.sin(2 * torch.pi * centres(12)[50] * torch.arange(40 * 512) / 16000)
    click = (torch.arange(40 * 512) == 17 * 512).float()
    features = frontend(torch.stack([tone, click]))
    assert features.shape == (2, 1, 40, 84)
    assert features[0, 0, 20].argmax() == 50
    assert (features[1, 0].argmax(0) == 17).all()


def test_a_comb_filter_also_hears_its_harmonics():
    hertz, response = frequency_response(small(start="comb").kernels()[40:41])
    at = (hertz[:, None] - centres(12)[40] * torch.tensor([1, 2, 3, 2.5])).abs().argmin(0)
    *harmonics, between = response[0, at] / response.max()
    assert min(harmonics) > 0.3 > 0.01 > between


def test_features_ignore_the_gain_and_the_scale_of_the_weights():
    torch.testing.assert_close(
        small().eval()(AUDIO), small(scale=10).eval()(AUDIO / 100), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("filters", ["analytic", "classic"])
@pytest.mark.parametrize("dropout", ["bernoulli", "variational"])
def test_dropout_acts_only_in_training(filters, dropout):
    frontend = small(filters=filters, dropout=dropout)
    assert torch.equal(frontend.eval()(AUDIO), small(filters=filters).eval()(AUDIO))
    assert not torch.equal(frontend.train()(AUDIO), frontend(AUDIO))


@pytest.mark.parametrize("audio", [AUDIO, torch.zeros_like(AUDIO)], ids=["music", "silence"])
def test_features_keep_their_range_and_give_finite_gradients(audio):
    frontend = small(dropout="variational")
    features = frontend(audio)
    assert frontend.spec.low <= features.min() <= features.max() <= frontend.spec.high
    features.square().mean().backward()
    assert all(weight.grad.isfinite().all() for weight in frontend.parameters())


def test_the_divergence_falls_to_nothing_as_noise_drowns_a_weight():
    values = divergence(torch.linspace(-200, 30, 100))
    assert (values.diff() < 0).all()
    assert values.isfinite().all()
    assert 0 <= values[-1] < 1e-6
    assert divergence(torch.tensor(0.0)) == pytest.approx(0.4312, abs=1e-4)


def test_only_variational_dropout_has_a_penalty_and_it_shrinks_weights():
    assert small(dropout="bernoulli").penalties() == {}
    frontend = small(dropout="variational", start="random")
    frontend.penalties()["kl"].backward()
    assert (frontend.weight.grad * frontend.weight >= 0).all()
    assert (frontend.log_variance.grad < 0).all()


def test_it_exports_under_overtone_and_the_runtime_folds_the_filters(tmp_path):
    torch.manual_seed(0)
    bank = Component("hilbert", {"per_octave": 12, "start": "random", "dropout": "variational"})
    model = TorchModel.build("test", bank, Component("overtone", {"width": 8, "blocks": 2}))
    model.system(AUDIO)["frame"].sum().backward()
    assert model.system.frontend.weight.grad.abs().sum() > 0

    content = write_model(model, tmp_path / "model").read(GRAPH)
    assert len(content) < 4 * model.system.frontend.weight.numel()
    graph = Graph(content)
    for frames in (1, 9, 30):
        samples = AUDIO[0, -frames * 512 :].numpy()
        for name, expected in run_in_torch(model.system, samples).items():
            np.testing.assert_allclose(graph(samples)[name], expected, atol=2e-3)

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(tmp_path / "loaded.onnx")
    onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    loaded = onnx.load(tmp_path / "loaded.onnx").graph
    assert [model.system.frontend.taps, 2 * 84] in [list(each.dims) for each in loaded.initializer]
    assert "Tile" not in {node.op_type for node in loaded.node}
