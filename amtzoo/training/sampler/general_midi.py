"""The General MIDI programs that the sampler knows, counted from 0."""

from typing import NamedTuple


class Program(NamedTuple):
    family: str
    articulation: str
    lowest: int
    highest: int


# Organs, bells and pads are left out: their pitch or their onset is a matter of opinion.
PROGRAMS = {
    0: Program("piano", "decay", 21, 108),
    1: Program("piano", "decay", 21, 108),
    3: Program("piano", "decay", 27, 102),  # honky-tonk
    4: Program("keys", "decay", 33, 96),  # electric pianos
    5: Program("keys", "decay", 33, 96),
    6: Program("keys", "decay", 33, 90),  # harpsichord
    8: Program("mallets", "decay", 60, 105),  # celesta
    11: Program("mallets", "decay", 53, 89),  # vibraphone
    12: Program("mallets", "decay", 45, 96),  # marimba
    20: Program("keys", "sustain", 39, 90),  # reed organ
    21: Program("keys", "sustain", 51, 90),  # accordion
    22: Program("woodwinds", "sustain", 57, 93),  # harmonica
    24: Program("guitar", "decay", 40, 85),
    25: Program("guitar", "decay", 40, 85),
    26: Program("guitar", "decay", 40, 85),
    27: Program("guitar", "decay", 40, 85),
    29: Program("guitar", "decay", 40, 85),
    32: Program("bass", "decay", 28, 58),
    33: Program("bass", "decay", 28, 61),
    35: Program("bass", "decay", 28, 61),
    40: Program("strings", "sustain", 55, 100),
    41: Program("strings", "sustain", 48, 87),
    42: Program("strings", "sustain", 36, 78),
    43: Program("strings", "sustain", 28, 61),
    45: Program("strings", "pizz", 36, 87),
    46: Program("plucked", "decay", 30, 99),  # harp
    48: Program("strings", "sustain", 33, 93),  # a section
    52: Program("voice", "sustain", 42, 84),
    53: Program("voice", "sustain", 42, 84),
    56: Program("brass", "sustain", 54, 87),
    57: Program("brass", "sustain", 36, 75),
    58: Program("brass", "sustain", 26, 62),
    59: Program("brass", "sustain", 54, 84),
    60: Program("brass", "sustain", 36, 78),
    64: Program("woodwinds", "sustain", 56, 86),  # saxophones
    65: Program("woodwinds", "sustain", 49, 82),
    66: Program("woodwinds", "sustain", 44, 77),
    67: Program("woodwinds", "sustain", 36, 69),
    68: Program("woodwinds", "sustain", 58, 91),
    69: Program("woodwinds", "sustain", 52, 82),
    70: Program("woodwinds", "sustain", 34, 73),
    71: Program("woodwinds", "sustain", 50, 92),
    72: Program("woodwinds", "sustain", 74, 107),
    73: Program("woodwinds", "sustain", 60, 96),
    74: Program("woodwinds", "sustain", 60, 96),
    105: Program("plucked", "decay", 48, 84),  # banjo
}
