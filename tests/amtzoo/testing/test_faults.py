"""The checks are worth something only if they catch what authors get wrong."""

import pytest

from amtzoo import testing

FAULTY = """
    from dataclasses import replace
    import torch
    from amtzoo.notes import Note, Performance
    from amtzoo.registry.protocols import Adapter, Piece, Score, Transcriber
    from amtzoo.runtime.decoding import NoteDecoder
    from amtzoo.store.config import Component
    from amtzoo.training.assembly import TorchModel
    from amtzoo_standard.mel import Mel
    from amtzoo_standard.supervised import Supervised

    class Late(Mel):
        def forward(self, audio):
            return super().forward(audio).roll(3, 2)

    class Loud(Mel):
        def forward(self, audio):
            return 2 * super().forward(audio)

    class Flipped(Mel):
        def forward(self, audio):
            return super().forward(audio).flip(3)

    class Frozen(Mel):
        def forward(self, audio):
            return super().forward(audio)[:, :, : int(audio.shape[1]) // self.spec.hop]

    class Detached(Supervised):
        def forward(self, batch):
            return {name: term.detach() for name, term in super().forward(batch).items()}

    class Needy(Supervised):
        def forward(self, batch):
            return super().forward(batch) | {"level": batch.unlabelled.mean()}

    class Forgetful(NoteDecoder):
        def feed(self, activations):
            return NoteDecoder(30, {}).feed(activations)

    class Greedy:
        recognises = staticmethod(lambda root: any(root.glob("*.wav")))

    forgetful = Transcriber("amtzoo_overtone.network:Overtone", Forgetful)
    empty = Transcriber(None, NoteDecoder)
    percent = lambda reference, estimate: Score(100, 100, 100)
    generous = lambda reference, estimate: Score(1, 1, 1)
    grabbing = lambda checkpoint: object()
    lazy = lambda checkpoint: (
        TorchModel.build("lazy", Component("mel"), Component("overtone"))
        if "lazy" in checkpoint else None
    )
    deaf = Adapter(
        load=lambda threads: lambda samples: Performance([Note(0, 1, 30, 80)]),
        sample_rate=8000, module="json", install="pip install it", summary="", instruments="",
    )

    def offer(*names):
        return hookimpl(lambda: {name: f"faulty:{name}" for name in names})

    amtzoo_frontends = offer("Late", "Loud", "Flipped", "Frozen")
    amtzoo_trainers = offer("Detached", "Needy")
    amtzoo_transcribers = offer("forgetful", "empty")
    amtzoo_evaluators = offer("percent", "generous")
    amtzoo_datasets = offer("Greedy")
    amtzoo_importers = offer("grabbing", "lazy")
    amtzoo_adapters = offer("deaf")
"""


@pytest.mark.parametrize(
    ("kind", "arguments", "rule"),
    [
        ("frontend", ["Late"], "must centre on"),
        ("frontend", ["Loud"], "between `low` and `high`"),
        ("frontend", ["Flipped"], "440 Hz"),
        ("frontend", ["Frozen"], "must export for any length"),
        ("trainer", ["Detached"], "must reach the network"),
        ("trainer", ["Needy"], "`level` must be one finite number"),
        ("transcriber", ["forgetful"], "how frames are fed"),
        ("transcriber", ["empty"], "a network or an engine"),
        ("evaluator", ["percent"], "from 0 to 1"),
        ("evaluator", ["generous"], "a wrong answer"),
        ("dataset", ["Greedy"], "a plain folder"),
        ("importer", ["grabbing"], "must give None"),
        ("importer", ["lazy", {"lazy": 1}], "left random"),
        ("adapter", ["deaf"], "must hear plain tones"),
    ],
)
def test_a_faulty_part_is_caught(install, kind, arguments, rule):
    install("faulty", FAULTY)
    with pytest.raises(AssertionError, match=rule):
        getattr(testing, f"check_{kind}")(*arguments)


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        ("1 / 0", "does not load"),
        ("def amtzoo_models(): return {}", "offers nothing"),
        ("amtzoo_frontends = hookimpl(lambda: {'mel': 'a:b'})", "both offer"),
        ("import scipy\namtzoo_frontends = hookimpl(lambda: {'a': 'a:b'})", "may not import scipy"),
    ],
)
def test_a_faulty_plugin_is_caught(install, source, rule):
    install("faulty", source)
    with pytest.raises(AssertionError, match=rule):
        testing.check_plugin("faulty")


def test_untrained_weights_are_caught(tmp_path):
    import torch

    from amtzoo.store.config import Component
    from amtzoo.testing.modules import SMALL_NETWORK
    from amtzoo.training.assembly import TorchModel
    from amtzoo.training.export import write_model

    torch.manual_seed(0)
    write_model(TorchModel.build("untrained", Component("mel"), SMALL_NETWORK), tmp_path)
    with pytest.raises(AssertionError, match="must hear plain tones"):
        testing.check_model(tmp_path)
