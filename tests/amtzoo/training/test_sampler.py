import shutil
from pathlib import Path

import numpy as np
import pretty_midi
import pytest
import torch

from amtzoo import AmtzooError, Note, Transcription
from amtzoo.training.batch import Batch, Clip
from amtzoo.training.effects import degrade
from amtzoo.training.recipe import Rendered
from amtzoo.training.sampler import Sampler, soundfont
from amtzoo.training.sampler.bank import recorded_instruments
from amtzoo.training.sampler.general_midi import PROGRAMS
from amtzoo.training.sampler.mixing import mix
from amtzoo.training.sampler.playing import HAMMER_SECONDS, play
from amtzoo.training.sampler.synthesis import synthesised_instruments
from amtzoo.training.targets import Targets
from sounds import RATE, SCALE, tones, write_audio

NO_PEDALS = np.zeros((0, 2))


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    """A piano whose takes are a third of a semitone sharp, and start after some silence."""
    folder = tmp_path_factory.mktemp("notes")
    rows = ["file\tfamily\tarticulation\tpitch\tcents"]
    for pitch in range(48, 85, 6):
        audio = tones([Note(0.05, 3, pitch, 80)], tuning=440 * 2 ** (33 / 1200))
        write_audio(folder / "upright" / f"{pitch}.flac", audio)
        rows.append(f"upright/{pitch}.flac\tpiano\tdecay\t{pitch}\t33")
    (folder / "index.tsv").write_text("\n".join(rows))
    return folder


def one_note(instrument, pitch, pedals=NO_PEDALS, seconds=0.5):
    written = np.array([[0.5, 0.5 + seconds, pitch, 80]])
    strokes, (label,) = play(np.random.default_rng(1), instrument, written, pedals, RATE)
    audio = np.zeros(round((seconds + 3) * RATE), np.float32)
    mix(audio, instrument.audio, strokes, RATE)
    return audio, label


def piano_of(bank):
    return recorded_instruments(bank, RATE)[0]


def loudest_pitch(audio):
    hertz = np.abs(np.fft.rfft(audio)).argmax() * RATE / len(audio)
    return 69 + 12 * np.log2(hertz / 440)


def fundamental(audio):
    """The pitch from 55 to 63 whose period repeats best."""
    lags = np.arange(51, 82)
    period = lags[np.argmax([audio[lag:] @ audio[:-lag] for lag in lags])]
    return 69 + 12 * np.log2(RATE / period / 440)


@pytest.mark.parametrize("pitch", [47, 61, 80])
def test_a_struck_note_sounds_when_and_where_its_label_says(bank, pitch):
    audio, label = one_note(piano_of(bank), pitch)
    heard = np.argmax(np.abs(audio) > 0.1 * np.abs(audio).max()) / RATE
    assert heard == pytest.approx(label[0] + HAMMER_SECONDS, abs=0.003)
    assert loudest_pitch(audio) == pytest.approx(pitch, abs=0.1)


def test_the_pedal_keeps_a_released_note_sounding(bank):
    dry, _ = one_note(piano_of(bank), 60)
    wet, (_, release, _, _, end) = one_note(piano_of(bank), 60, np.array([[0.4, 2.0]]))
    late = slice(int(1.7 * RATE), int(1.9 * RATE))
    assert release < 1.1
    assert end == 2
    assert np.abs(wet[late]).max() > 20 * np.abs(dry[late]).max()


def test_a_pedal_that_comes_just_too_late_catches_some_of_the_sound(bank):
    dry, (_, release, *_) = one_note(piano_of(bank), 60)
    caught, (*_, end) = one_note(piano_of(bank), 60, np.array([[release + 0.1, 3.0]]))
    late = slice(int(2 * RATE), int(2.2 * RATE))
    assert end == release
    assert np.abs(caught[late]).max() > 2 * np.abs(dry[late]).max()


def test_a_note_is_at_its_pitch_by_its_label_however_slowly_it_slides_there():
    voice = next(i for i in synthesised_instruments(8, RATE) if i.family == "voice")
    written, leads = np.array([[0.5, 1.5, 57, 80], [1.5, 2.5, 61, 80]]), []
    for seed in range(40):
        strokes, labels = play(np.random.default_rng(seed), voice, written, NO_PEDALS, RATE)
        if (lead := labels[1, 0] - strokes["start"][1]) > 0.25:
            strokes["vibrato"] = strokes["wander"] = 0
            mix(audio := np.zeros(3 * RATE, np.float32), voice.audio, strokes, RATE)
            before, after = (int(RATE * (labels[1, 0] + t)) for t in (-lead - 0.2, 0.02))
            pitches = (fundamental(audio[first : first + 1600]) for first in (before, after))
            assert tuple(pitches) == pytest.approx((57, 61), abs=0.6)
            leads.append(lead)
    assert max(leads) > 0.45


def test_a_sustained_note_outlasts_its_take():
    organ = next(i for i in synthesised_instruments(2, RATE) if i.articulation == "sustain")
    audio, label = one_note(organ, 60, seconds=12)
    end = int((label[4] - 0.2) * RATE)
    assert label[4] > 3
    assert np.abs(audio[end - 800 : end]).max() > 0.1 * np.abs(audio).max()


def test_clips_follow_from_the_seed():
    sampler = Sampler(Rendered(synthesised=4))
    first, again, other = (sampler.clip(np.random.default_rng(seed), 2) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.audio, again.audio)
    assert not np.array_equal(first.audio, other.audio)


def test_every_clip_has_sane_labels(bank, tmp_path):
    Transcription(SCALE).save(tmp_path / "scale.MID")
    sampler = Sampler(Rendered(notes=[bank], synthesised=4, scores=tmp_path, mixing=0.5))
    for seed in range(300):
        audio, notes, pedals = sampler.clip(np.random.default_rng(seed), 1)
        assert np.abs(audio).max() < 4
        assert ((notes[:, 0] < notes[:, 1]) & (notes[:, 1] <= notes[:, 4])).all()
        assert ((notes[:, 2] >= 21) & (notes[:, 2] <= 108)).all()
        assert (pedals[:, 0] < pedals[:, 1]).all()


def test_scores_are_played(bank, tmp_path):
    fifths = [Note(index / 2, index / 2 + 0.4, 60 + 7 * (index % 2)) for index in range(40)]
    Transcription(fifths).save(tmp_path / "fifths.mid")
    sampler = Sampler(Rendered(notes=[bank], scores=tmp_path, improvised=0, mixing=0))
    low, high = np.unique(sampler.clip(np.random.default_rng(0), 4).notes[:, 2])
    assert (high - low) % 12 in (5, 7)


@pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs FluidSynth")
def test_a_soundfont_becomes_instruments(monkeypatch, tmp_path):
    monkeypatch.setattr(soundfont, "PROGRAMS", {73: PROGRAMS[73]})
    font = Path(pretty_midi.__file__).with_name("TimGM6mb.sf2")
    (flute,) = soundfont.soundfont_instruments(font, RATE)
    assert loudest_pitch(one_note(flute, 81)[0]) == pytest.approx(81, abs=0.3)
    (tmp_path / "text.sf2").write_text("not a soundfont")
    with pytest.raises(AmtzooError, match=r"text\.sf2"):
        soundfont.soundfont_instruments(tmp_path / "text.sf2", RATE)


def test_effects_change_the_sound_and_keep_the_labels_true():
    torch.manual_seed(0)
    notes = np.array([[1.2, 1.6, 69, 80, 1.6]])
    clip = Clip(tones([Note(1.2, 1.6, 69, 80)], seconds=3), notes, NO_PEDALS)
    clean = Batch.of([clip] * 24)
    dirty = degrade(clean, RATE, share=1)
    assert not torch.equal(dirty.audio, clean.audio)
    for audio, ((onset, _, pitch, _, _),) in zip(dirty.audio.numpy(), dirty.notes, strict=True):
        if pitch > 0:
            assert onset == pytest.approx(1.2)
            after = audio[int(1.2 * RATE) : int(1.6 * RATE)]
            assert round(loudest_pitch(after)) in (69, 81, 88, 93, 97)  # Its partials.


def test_targets_draw_each_note_on_its_key():
    notes = np.array([[0.12, 0.3, 60, 127, 0.45], [0, 1, 5, 80, 1]])
    batch = Batch.of([Clip(np.zeros(1, np.float32), notes, np.array([[0.2, 0.45]]))])
    targets = Targets(batch.notes, batch.pedals, frame_rate=10, frames=6)
    assert targets.onsets().nonzero().tolist() == [[0, 1, 39]]
    assert targets.frames()[0, :, 39].tolist() == pytest.approx([0, 0.3, 1, 1, 1, 0], abs=1e-5)
    assert targets.held()[0, :, 39].tolist() == pytest.approx([0, 0.3, 1, 0.5, 0, 0], abs=1e-5)
    assert targets.pedal()[0, :, 0].tolist() == pytest.approx([0, 0, 0.5, 1, 1, 0], abs=1e-5)
    assert targets.velocities().sum() == 1


def test_render_writes_a_dataset(cli, tmp_path):
    recipe = tmp_path / "r.toml"
    recipe.write_text(
        'frontend = "mel"\ntranscriber = "overtone"\nschedule.steps = 1\n'
        "data.rendered = [{ synthesised = 3, mixing = 0 }]"
    )
    assert (
        cli("render", recipe, "-o", tmp_path / "set", "--pieces=3", "--seconds=8").returncode == 0
    )
    scores = cli("evaluate", "overtone-general", tmp_path / "set", "--evaluator=note").stdout
    assert float(scores.split()[-1]) > 60
