import numpy as np
import pytest
from msgspec.structs import replace

from amtzoo import Note, Pedal, Transcription
from amtzoo.runtime.note_model import NoteModel
from amtzoo.store.config import Window
from amtzoo.training.validation import Example, Validation
from sounds import RATE


def engine(samples):
    """The lowest key is down for a second and sounds for two, under a doubtful pedal."""
    seconds = np.arange(len(samples) // 512)[:, None] * 512 / RATE
    rolls = {"frame": seconds < 2, "held": seconds < 1, "pedal": 0.52 * (seconds < 3)}
    return {name: roll.astype(np.float32) for name, roll in rolls.items()}


@pytest.mark.parametrize(("pedals", "threshold"), [([], 0.5), ([Pedal(3.5, 4)], 0.6)])
def test_only_labels_with_a_pedal_may_tune_it(model, pedals, threshold):
    config = replace(model.config, window=Window(512, 0, 0), thresholds={"pedal": 0.5})
    example = Example("a", np.ones(4 * RATE, np.float32), Transcription([Note(0, 2, 21)], pedals))
    assert Validation({"set": [example]}).tune(NoteModel(config, engine)) == {"pedal": threshold}


def test_a_threshold_is_found_across_a_plateau(model):
    config = replace(model.config, window=Window(512, 0, 0), thresholds={"frame": 0.7})
    example = Example("a", np.ones(4 * RATE, np.float32), Transcription([Note(0, 2, 21)]))
    faint = NoteModel(config, lambda samples: {"frame": 0.25 * engine(samples)["frame"]})
    assert Validation({"set": [example]}).tune(faint)["frame"] < 0.25
