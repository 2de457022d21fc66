"""Note F1 that forgives the wrong octave."""

from dataclasses import replace

from amtzoo import registry
from amtzoo.notes import Performance
from amtzoo.registry.protocols import Measure


def pitch_class(reference: Performance, estimate: Performance) -> Measure | None:
    return registry.evaluators.get("note")(_in_one_octave(reference), _in_one_octave(estimate))


def _in_one_octave(performance: Performance) -> Performance:
    return Performance([replace(note, pitch=60 + note.pitch % 12) for note in performance.notes])
