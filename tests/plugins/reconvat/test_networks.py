import pytest
import torch

from amtzoo import AmtzooError
from amtzoo.store.config import Component
from amtzoo.training.assembly import TorchModel
from amtzoo.training.graph import export_graph

SMALL = [
    Component("reconvat", {"width": 2, "head_size": 4}),
    Component("reconvat", {"width": 3, "head_size": 4, "onsets": True}),
    Component("multi-unet", {"width": 2}),
]
MEL = Component("mel")


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def test_the_default_sizes_are_the_published_ones():
    frame_only = TorchModel.build("a", MEL, Component("reconvat"))
    with_onsets = TorchModel.build("b", MEL, Component("reconvat", {"onsets": True}))
    assert count(frame_only.system) == 1_559_033
    assert count(with_onsets.system) == 1_358_186
    assert count(frame_only.trainer(Component("reconvat"))[0].reconstructor) == 1_300_862


def test_the_baseline_has_the_published_stages():
    network = TorchModel.build("a", MEL, Component("multi-unet")).system.network.eval()
    shapes = []
    for stage in (*network.down, *network.up):
        stage.register_forward_hook(lambda _, __, grid: shapes.append(tuple(grid.shape[1:])))
    network(torch.rand(1, 1, 16, 229))
    assert shapes[:4] == [(32, 8, 115), (64, 4, 58), (128, 2, 29), (256, 1, 15)]
    assert shapes[4:] == [(128, 2, 29), (64, 4, 58), (64, 8, 115), (64, 16, 229)]


@pytest.mark.parametrize("transcriber", SMALL)
@pytest.mark.parametrize("frontend", [MEL, Component("mel", {"bands": 64}), Component("harmonic")])
def test_there_is_a_frame_out_for_each_frame_in(frontend, transcriber):
    system = TorchModel.build("a", frontend, transcriber).system.eval()
    for frames in (1, 16, 17, 45):
        outputs = system(torch.randn(1, frames * 512))
        assert {roll.shape for roll in outputs.values()} == {(1, frames, 88)}


def test_the_baseline_exports_for_any_length():
    graph = export_graph(TorchModel.build("a", MEL, SMALL[-1]))
    assert [output.name for output in graph.graph.output] == ["frame"]


def test_too_few_bins_are_refused_by_name():
    with pytest.raises(AmtzooError, match="reconvat needs a frontend with 16 bins"):
        TorchModel.build("a", Component("mel", {"bands": 12}), SMALL[0])
