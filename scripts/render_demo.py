"""Render examples/demo.ogg and its labels: python scripts/render_demo.py FluidR3_GM.sf2"""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from amtzoo import Note, Transcription

EXAMPLES = Path(__file__).parents[1] / "examples"
BEAT_SECONDS = 0.5

# The first eight bars of Petzold's Minuet in G, as (pitch, beats).
RIGHT_HAND = [
    *[(74, 1), (67, 0.5), (69, 0.5), (71, 0.5), (72, 0.5), (74, 1), (67, 1), (67, 1)],
    *[(76, 1), (72, 0.5), (74, 0.5), (76, 0.5), (78, 0.5), (79, 1), (67, 1), (67, 1)],
    *[(72, 1), (74, 0.5), (72, 0.5), (71, 0.5), (69, 0.5)],
    *[(71, 1), (72, 0.5), (71, 0.5), (69, 0.5), (67, 0.5)],
    *[(69, 1), (71, 0.5), (69, 0.5), (67, 0.5), (66, 0.5), (67, 3)],
]
LEFT_HAND = [
    *[(55, 2), (57, 1), (59, 3), (60, 3), (59, 3), (57, 3), (55, 3)],
    *[(48, 1), (50, 1), (50, 1), (43, 3)],
]


def hand(line: Sequence[tuple[int, float]], velocity: int) -> list[Note]:
    notes, beat = [], 1.0
    for pitch, beats in line:
        onset, offset = beat * BEAT_SECONDS, (beat + beats) * BEAT_SECONDS - 0.03
        notes.append(Note(onset, offset, pitch, velocity + 8 * (beat % 3 == 1)))
        beat += beats
    return notes


def main(soundfont: str) -> None:
    minuet = Transcription(hand(RIGHT_HAND, 84) + hand(LEFT_HAND, 66))
    minuet.save(EXAMPLES / "demo.tsv")
    with TemporaryDirectory() as scratch:
        minuet.save(score := f"{scratch}/demo.mid")
        options = ["-niq", "-g1", "-r32000", "-Toga", "-F", str(EXAMPLES / "demo.ogg")]
        subprocess.run(["fluidsynth", *options, soundfont, score], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
