"""Sheet music, as MusicXML through music21."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import BinaryIO
from xml.etree.ElementTree import ElementTree

from amtzoo.errors import needs_extra
from amtzoo.formats.notation import Chord, Key, Staff, find_key, staves_of, written_values
from amtzoo.formats.options import SaveOptions
from amtzoo.notes import Performance
from amtzoo.rhythm import Metre
from amtzoo.rhythm.quantising import TICKS

with needs_extra("score"):
    import music21 as m21


def write(performance: Performance, file: BinaryIO, options: SaveOptions) -> None:
    grid = options.pulse(performance)
    staves, key = staves_of(performance, grid), find_key(performance.note_table())
    span = _span([chord for staff in staves for chord in staff.chords], grid.metre)
    kind: type[m21.stream.Part] = m21.stream.PartStaff if len(staves) > 1 else m21.stream.Part
    parts = [kind(list(_measures(staff, span, key, grid.metre))) for staff in staves]
    beats_a_minute = round((options.tempo or grid.tempo) / grid.metre.beat)
    mark = m21.tempo.MetronomeMark(number=beats_a_minute, referent=grid.metre.beat)
    parts[0].getElementsByClass(m21.stream.Measure)[0].insert(0, mark)

    score = m21.stream.Score()
    score.metadata = m21.metadata.Metadata(
        movementName="".join(filter(str.isprintable, options.title))
    )
    for part in parts:
        score.insert(0, part)
    if len(parts) > 1:
        score.insert(0, m21.layout.StaffGroup(parts, symbol="brace"))
    root = m21.musicxml.m21ToXml.ScoreExporter(score, makeNotation=False).parse()
    for credits in root.iter("identification"):
        for creator in credits.findall("creator"):
            credits.remove(creator)  # music21 names itself as the composer.
    ElementTree(root).write(file, "utf-8", xml_declaration=True)


def _span(chords: list[Chord], metre: Metre) -> Chord:
    """Whole bars around the music, except that an upbeat of up to half a bar stands alone."""
    bar = round(metre.bar * TICKS)
    first = min((chord.start for chord in chords), default=0)
    last = max((chord.end for chord in chords), default=bar)
    upbeat = 2 * (first % bar) >= bar and last > first - first % bar + bar
    step = bar if not upbeat else round(metre.beat * TICKS) if first % 3 else 1
    return Chord(first - first % step, last + -last % bar)


def _measures(staff: Staff, span: Chord, key: Key, metre: Metre) -> Iterator[m21.stream.Measure]:
    bar = round(metre.bar * TICKS)
    signature = m21.key.KeySignature(key.sharps).asKey(key.mode)
    time = m21.meter.TimeSignature(str(metre))
    values = [
        (value, chord)
        for chord in _with_rests(staff.chords, span)
        for value in written_values(chord, metre)
    ]
    past: list[m21.pitch.Pitch] = []
    for index, group in groupby(values, lambda each: each[0].start // bar):
        measure = m21.stream.Measure(number=index - (span.start - 1) // bar)
        measure.append([_symbol(value, chord, key) for value, chord in group])
        if index == span.start // bar:
            measure.clef = m21.clef.clefFromString(staff.clef)
            measure.keySignature, measure.timeSignature = signature, time
            measure.paddingLeft = span.start % bar / TICKS
            if measure.paddingLeft:
                measure.showNumber = m21.stream.enums.ShowNumber.NEVER
        if (index + 1) * bar == span.end:
            measure.rightBarline = m21.bar.Barline("final")
        measure.makeAccidentals(
            useKeySignature=signature,
            pitchPastMeasure=past,
            cautionaryPitchClass=False,
            cautionaryNotImmediateRepeat=False,
            inPlace=True,
        )
        past = list(measure.pitches)
        symbols = list(measure.notesAndRests)
        beams = time.getBeams(symbols, measureStartOffset=measure.paddingLeft)
        for symbol, beam in zip(symbols, beams, strict=True):
            if beam and isinstance(symbol, m21.note.NotRest):
                symbol.beams = beam
        m21.stream.makeNotation.makeTupletBrackets(measure, inPlace=True)
        yield measure


def _with_rests(chords: list[Chord], span: Chord) -> Iterator[Chord]:
    now = span.start
    for chord in chords:
        yield from (Chord(now, chord.start), chord)
        now = chord.end
    yield Chord(now, span.end)


def _symbol(value: Chord, whole: Chord, key: Key) -> m21.note.GeneralNote:
    """One of the written values that make up `whole`."""
    length = Fraction(value.end - value.start, TICKS)
    if not value.pitches:
        return m21.note.Rest(quarterLength=length)
    pitches = [
        m21.pitch.Pitch(letter, accidental=alteration or None, octave=octave)
        for letter, alteration, octave in map(key.spell, value.pitches)
    ]
    symbol = m21.chord.Chord(pitches) if pitches[1:] else m21.note.Note(pitches[0])
    symbol.quarterLength = length
    if value != whole:
        first, last = value.start == whole.start, value.end == whole.end
        symbol.tie = m21.tie.Tie("start" if first else "stop" if last else "continue")
    return symbol
