"""Faults that users have reported of other transcribers, tried from the audio to the file.

Those of a single module, such as drift, memory and clashing outputs, are tested beside it.
"""

import shutil
from dataclasses import replace

import av
import numpy as np
import pytest

import amtzoo
from amtzoo import AmtzooError, Note, Options, Transcription
from amtzoo.runtime.scribe import decode
from amtzoo.store.catalogue import DEFAULT_MODEL, find_model
from sounds import RATE, SCALE, assert_same_notes, sung, tones, write_audio

CLEAN = tones(SCALE)
REST = np.zeros(RATE // 2, np.float32)
GLIDE = np.interp(np.arange(2 * RATE), [RATE, 3 * RATE // 2], [0, 1])


def test_the_wheel_is_back_at_zero_after_a_glide(model):
    audio = np.concatenate([REST, sung(62 + GLIDE), REST, sung(np.full(RATE, 69)), REST])
    result = model.transcribe(audio, RATE, options=Options(bends=True))
    track = result.to_pretty_midi().instruments[0]
    assert max(abs(bend.pitch) for bend in track.pitch_bends) > 1000
    assert track.notes[-1].pitch == 69
    assert track.pitch_bends[-1].pitch == 0
    assert track.pitch_bends[-1].time <= track.notes[-1].start


@pytest.mark.parametrize("seconds", [0.25, 0.8])
@pytest.mark.parametrize("leap", [1, -2, 4])
def test_the_note_at_the_end_of_a_slide_is_found(model, leap, seconds):
    course = 57 + np.interp(np.arange(3 * RATE) / RATE, [1, 1 + seconds], [0, leap])
    notes = model.transcribe(sung(course), RATE).notes
    first, last = (note for note in notes if note.offset - note.onset > 0.7)
    assert (first.pitch, last.pitch) == (57, 57 + leap)
    assert 1 + seconds / 3 < last.onset < 1.2 + seconds


def test_a_held_note_stays_put_while_another_glides(model):
    audio = np.concatenate([REST, sung(60 + 0 * GLIDE) + sung(67 + GLIDE), REST])
    assert len(model.transcribe(audio, RATE).to_pretty_midi().instruments) == 1
    midi = model.transcribe(audio, RATE, options=Options(bends=True)).to_pretty_midi()
    bent = {note.pitch: bool(t.pitch_bends) for t in midi.instruments for note in t.notes}
    assert (bent[60], bent[67]) == (False, True)


@pytest.mark.parametrize("stem", ["曲 é.v1.2 [x]", "take:1", "-a"])
def test_any_name_loads_and_only_its_last_suffix_changes(cli, tmp_path, monkeypatch, stem):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / f"{stem}.m4a", tones(SCALE[:1]))
    assert cli("transcribe", "--", f"{stem}.m4a").returncode == 0
    assert_same_notes(Transcription.read(f"{stem}.mid").notes, SCALE[:1])


@pytest.mark.parametrize("header", ["1", "0"])
def test_a_variable_bit_rate_mp3_is_read_whole(model, tmp_path, caplog, header):
    with av.open(tmp_path / "a.mp3", "w", options={"write_xing": header}) as output:
        quality = {"flags": "+qscale", "global_quality": "236"}
        stream = output.add_stream("libmp3lame", RATE, quality, layout="mono")
        frame = av.AudioFrame.from_ndarray(CLEAN[None], "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        output.mux(packets := stream.encode(frame) + stream.encode(None))
    assert len({packet.size for packet in packets}) > 2
    # With no header, nothing states the encoder's delay of 1105 samples.
    assert_same_notes(model.transcribe(tmp_path / "a.mp3").notes, SCALE, tolerance=0.1)
    assert not caplog.text


@pytest.mark.parametrize("samples", [1, 320, 10 * RATE])
def test_silence_gives_a_valid_midi_file(model, tmp_path, samples):
    path = write_audio(tmp_path / "a.wav", np.zeros(samples))
    model.transcribe(path, options=Options(bends=True, one_voice=True)).save(tmp_path / "a.mid")
    assert Transcription.read(tmp_path / "a.mid").notes == []


@pytest.mark.parametrize(
    ("rate", "codec", "gains"),
    [
        (8000, "pcm_s16le", [1]),
        (44100, "pcm_s16le", [1, -1]),
        (44100, "pcm_s16le", [0, 1]),
        (96000, "pcm_s24le", [1, 1]),
        (192000, "pcm_f32le", [0, 0, 1, 0, 0, 0]),
    ],
)
def test_any_rate_depth_and_wiring_gives_the_clean_notes(model, tmp_path, rate, codec, gains):
    path = write_audio(tmp_path / "a.wav", np.outer(tones(SCALE, rate=rate), gains), rate, codec)
    notes, clean = model.transcribe(path).notes, model.transcribe(CLEAN, RATE).notes
    assert_same_notes(notes, clean, tolerance=0.015)
    assert [n.velocity for n in notes] == pytest.approx([n.velocity for n in clean], abs=4)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "aiff"])
def test_a_truncated_file_gives_its_notes_and_says_so(model, tmp_path, caplog, suffix):
    path = write_audio(tmp_path / f"a.{suffix}", CLEAN)
    model.transcribe(path)
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert_same_notes(model.transcribe(path).notes[:4], SCALE[:4])
    assert f"a.{suffix} seems to be cut short" in caplog.text


@pytest.mark.parametrize("tuning", [432, 446, 452])
def test_an_odd_tuning_gives_one_note_for_each_key(model, tuning):
    assert_same_notes(model.transcribe(tones(SCALE, tuning=tuning), RATE).notes, SCALE)


@pytest.mark.parametrize("pitches", [[36], [36, 48]])
def test_partials_are_not_notes_but_a_real_octave_is(model, pitches):
    notes = [Note(0.3, 1.3, pitch, 80) for pitch in pitches]
    assert_same_notes(model.transcribe(tones(notes), RATE).notes, notes, tolerance=0.05)


@pytest.mark.parametrize("lead", [-2, -0.02, 0.02])
def test_a_held_note_is_one_note_wherever_windows_join(model, lead):
    onset = model.config.window.size / model.config.frame_rate + lead
    vibrato = 64 + 0.2 * np.sin(2 * np.pi * 5.5 * np.arange(3 * RATE) / RATE)
    audio = np.concatenate([np.zeros(round(onset * RATE)), sung(vibrato), REST])
    (note,) = model.transcribe(audio, RATE).notes
    assert (note.onset, note.offset) == pytest.approx((onset, onset + 3), abs=0.1)


def test_eight_strikes_of_one_key_are_eight_notes(model):
    strikes = [replace(note, offset=note.onset + 0.5, pitch=64) for note in SCALE]
    assert_same_notes(model.transcribe(tones(strikes), RATE).notes, strikes)


@pytest.mark.parametrize("suffix", ["mid", "tsv"])
def test_a_pedal_that_falls_just_before_the_release_holds_the_chord(model, tmp_path, suffix):
    rolls = {name: np.zeros((90, 88), np.float32) for name in ("onset", "frame", "held")}
    chord = [39, 43, 46]
    rolls["onset"][10, chord] = rolls["frame"][10:80, chord] = rolls["held"][10:30, chord] = 1
    rolls["pedal"] = np.zeros((90, 1), np.float32)
    rolls["pedal"][29:80] = 1
    decode(model.config, [rolls], 9).save(tmp_path / f"a.{suffix}")
    ends = Transcription.read(tmp_path / f"a.{suffix}").sustained().note_table()[:, 1]
    assert ends * model.config.frame_rate == pytest.approx([80] * 3, abs=1)


@pytest.mark.parametrize("pitches", [range(21, 106), range(106, 109)])
def test_every_key_is_heard(model, pitches):
    onsets = {pitch: 0.3 + 0.4 * (pitch - 21) for pitch in pitches}
    keys = [Note(onset, onset + 0.3, pitch, 80) for pitch, onset in onsets.items()]
    found = model.transcribe(tones(keys), RATE).notes
    assert {n.pitch for n in found if abs(n.onset - onsets.get(n.pitch, -1)) < 0.1} == set(pitches)


def test_short_notes_are_the_same_by_every_route(cli, model, tmp_path):
    run = [replace(note, offset=note.onset + 0.08) for note in SCALE]
    audio = tones(run)
    path = write_audio(tmp_path / "a.wav", audio, codec="pcm_f32le")
    cli("transcribe", path, "--format", "json")
    stream = model.stream(RATE)
    streamed = [note for block in np.array_split(audio, 9) for note in stream.feed(block)]
    notes = Transcription.read(tmp_path / "a.json").notes
    assert_same_notes(notes, run)
    assert notes == streamed + stream.close() == amtzoo.transcribe(audio, RATE).notes
    assert notes == model.analyse(path.read_bytes()).transcribe().notes


@pytest.mark.parametrize("tempo", [60, 97, 120])
def test_a_tempo_moves_the_grid_and_not_the_notes(tempo):
    midi = Transcription(SCALE).to_pretty_midi(tempo=tempo)
    assert midi.get_tempo_changes()[1] == pytest.approx([tempo], abs=0.01)
    assert midi.get_onsets() == pytest.approx([note.onset for note in SCALE], abs=1e-3)


def test_a_users_own_model_is_never_touched(tmp_path):
    folder = shutil.copytree(find_model(DEFAULT_MODEL).path, tmp_path / DEFAULT_MODEL)
    (folder / "model.onnx").write_bytes(b"small")
    with pytest.raises(AmtzooError, match="hash"):
        amtzoo.load(folder)
    assert (folder / "model.onnx").read_bytes() == b"small"
