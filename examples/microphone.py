"""Print notes as they are played into the microphone, until Ctrl-C.

pip install sounddevice
python examples/microphone.py [MODEL]
"""

import sys
from contextlib import suppress

import sounddevice
from pretty_midi import note_number_to_name

import amtzoo

BLOCK_SECONDS = 0.02


def show_start(note: amtzoo.NoteStart) -> None:
    print(f"{note.onset:7.2f} s  {note_number_to_name(note.pitch):4} starts", flush=True)


def show_ends(notes: list[amtzoo.Note]) -> None:
    for note in notes:
        print(f"{note.offset:7.2f} s  {note_number_to_name(note.pitch):4} ends", flush=True)


model = amtzoo.load(*sys.argv[1:2], threads=1)
with sounddevice.InputStream(channels=1) as microphone, suppress(KeyboardInterrupt):
    stream = model.stream(microphone.samplerate, on_start=show_start)
    while True:
        block, overflowed = microphone.read(round(BLOCK_SECONDS * microphone.samplerate))
        if overflowed:
            print("Some audio was lost: this model is too slow here.", file=sys.stderr)
        show_ends(stream.feed(block))
show_ends(stream.close())
