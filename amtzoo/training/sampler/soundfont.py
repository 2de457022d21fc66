"""Instruments from a General MIDI soundfont, played once, note by note, through FluidSynth."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pretty_midi

from amtzoo.audio import Samples, read_audio
from amtzoo.errors import DataError
from amtzoo.training.sampler.bank import Instrument, Take, instruments_from
from amtzoo.training.sampler.general_midi import PROGRAMS

ALL_SOUND_OFF = 120
GAP_SECONDS = 0.25


def soundfont_instruments(soundfont: Path, rate: int) -> list[Instrument]:
    """One instrument for each known program, named "<file stem>--<program>"."""
    return instruments_from(
        [soundfont], "soundfont", rate, lambda: soundfont_takes(soundfont, rate)
    )


def soundfont_takes(soundfont: Path, rate: int) -> Iterator[Take]:
    """Every third key of each program, and three dynamics of the grand piano."""
    for number, (family, articulation, lowest, highest) in PROGRAMS.items():
        seconds = 5.0 if family == "piano" else 2.0 if articulation == "sustain" else 3.0
        velocities = (35, 75, 115) if number == 0 else (85,)
        notes = [(pitch, each) for pitch in range(lowest, highest + 1, 3) for each in velocities]
        track = pretty_midi.Instrument(number)
        for slot, (pitch, velocity) in enumerate(notes):
            start = slot * (seconds + GAP_SECONDS)
            track.notes.append(pretty_midi.Note(velocity, pitch, start, start + seconds))
            silence = pretty_midi.ControlChange(ALL_SOUND_OFF, 0, start + seconds + GAP_SECONDS / 2)
            track.control_changes.append(silence)
        audio = play_tracks([track], soundfont, rate)
        for note in track.notes:
            samples = audio[round(note.start * rate) : round(note.end * rate)]
            name = f"{soundfont.stem}--{number}"
            yield Take(name, family, articulation, note.pitch, note.velocity, samples)


def play_tracks(tracks: list[pretty_midi.Instrument], soundfont: Path, rate: int) -> Samples:
    """The dry sound of MIDI tracks, as mono at `rate` Hz."""
    if not shutil.which("fluidsynth"):
        raise DataError("soundfonts need the fluidsynth program, which is not on the PATH")
    midi = pretty_midi.PrettyMIDI()
    midi.instruments += tracks
    with TemporaryDirectory() as scratch:
        score, sound = Path(scratch, "notes.mid"), Path(scratch, "notes.wav")
        midi.write(str(score))
        options = "-niq -R0 -C0 -r44100 -Ofloat -o synth.dynamic-sample-loading=1"
        # Without this, a file that is no soundfont is quietly replaced by the system's own.
        options += " -o synth.default-soundfont="
        command = [
            "fluidsynth",
            *options.split(),
            "-F",
            *map(str, (sound, soundfont.resolve(), score)),
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode or "not a SoundFont" in result.stderr:
            raise DataError(
                f"FluidSynth cannot play {soundfont}: {' '.join(result.stderr.split())}"
            )
        return read_audio(sound, rate)
