// A standard MIDI file of one track, at the format's default of 120 beats a minute.

const TICKS_PER_BEAT = 480;
const TICKS_PER_SECOND = 2 * TICKS_PER_BEAT;
const [NOTE_OFF, NOTE_ON, CONTROL, SUSTAIN] = [0x80, 0x90, 0xb0, 64];
const END_OF_TRACK = [0, 0xff, 0x2f, 0];

export function toMidi({ notes, pedals }) {
  const tick = (seconds) => Math.round(seconds * TICKS_PER_SECOND);
  // At one tick, releases sort before strikes, so that a repeated note survives.
  const events = [
    ...notes.map(({ offset, pitch }) => [tick(offset), NOTE_OFF, pitch, 0]),
    ...pedals.map(({ offset }) => [tick(offset), CONTROL, SUSTAIN, 0]),
    ...pedals.map(({ onset }) => [tick(onset), CONTROL, SUSTAIN, 127]),
    ...notes.map(({ onset, pitch, velocity }) => [tick(onset), NOTE_ON, pitch, velocity]),
  ].sort((a, b) => a[0] - b[0]);

  const track = events
    .flatMap(([time, ...message], index) => [...varint(time - (events[index - 1]?.[0] ?? 0)), ...message])
    .concat(END_OF_TRACK);
  const header = [0, 0, 0, 1, TICKS_PER_BEAT >> 8, TICKS_PER_BEAT & 255];
  return new Blob([...chunk("MThd", header), ...chunk("MTrk", track)], { type: "audio/midi" });
}

function chunk(name, bytes) {
  const length = [24, 16, 8, 0].map((shift) => (bytes.length >> shift) & 255);
  return [name, Uint8Array.from(length), Uint8Array.from(bytes)];
}

function varint(value) {
  const bytes = [value & 127];
  while ((value >>= 7)) bytes.unshift((value & 127) | 128);
  return bytes;
}
