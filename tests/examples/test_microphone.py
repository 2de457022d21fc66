import runpy
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

from sounds import RATE, SCALE, tones

EXAMPLE = Path(__file__).parents[2] / "examples" / "microphone.py"


def test_it_names_the_notes_until_it_is_interrupted(monkeypatch, capsys):
    def read(frames):
        if not (left := audio.pop()).size:
            raise KeyboardInterrupt
        audio.append(left[frames:])
        return left[:frames, None], False

    audio = [tones(SCALE[:2], seconds=2)]
    microphone = nullcontext(SimpleNamespace(samplerate=RATE, read=read))
    device = SimpleNamespace(InputStream=lambda channels: microphone)
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE)])
    runpy.run_path(str(EXAMPLE))
    lines = sorted(" ".join(line.split()[2:]) for line in capsys.readouterr().out.splitlines())
    assert lines == ["C4 ends", "C4 starts", "D4 ends", "D4 starts"]
