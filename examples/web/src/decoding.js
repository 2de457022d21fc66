// From activations to notes and pedals. docs/embedding.md states the rules.

const LOWEST_PITCH = 21;
const SHORTEST_SECONDS = 0.01;
const PLAIN_VELOCITY = 0.63;
const PLAIN_THRESHOLD = 0.5;

/** Notes and pedals, each sorted by onset. Times are in seconds. */
export function decode(rolls, { sample_rate, hop, thresholds }, duration) {
  if (rolls.pedal_offset) {
    const lift = thresholds.pedal_offset ?? PLAIN_THRESHOLD;
    const values = rolls.pedal.values.map((down, t) => (rolls.pedal_offset.values[t] > lift ? 0 : down));
    rolls = { ...rolls, pedal: { keys: 1, values } };
  }
  const seconds = (frames) => Math.round((1e4 * frames * hop) / sample_rate) / 1e4;
  const timed = (spans) =>
    [...spans]
      .map(({ start, end, ...rest }) => ({
        onset: Math.max(seconds(start), 0),
        offset: Math.min(seconds(end), duration),
        ...rest,
      }))
      .filter(({ onset, offset }) => offset - onset >= SHORTEST_SECONDS)
      .sort((a, b) => a.onset - b.onset);

  const presses = rolls.pedal ? track({ frame: rolls.pedal }, { frame: thresholds.pedal }) : [];
  return {
    notes: timed(track(rolls, thresholds)),
    pedals: timed(presses).map(({ onset, offset }) => ({ onset, offset })),
  };
}

/** Follows each key from start to end, in frames. */
function* track(rolls, thresholds) {
  const { keys, values } = rolls.frame;
  const frames = values.length / keys;
  const threshold = (name) => thresholds[name] ?? PLAIN_THRESHOLD;

  for (let key = 0; key < keys; key++) {
    const at = (name, t) => {
      const roll = rolls[name];
      return roll && t >= 0 && t < frames ? roll.values[t * roll.keys + (key % roll.keys)] : 0;
    };
    const on = (name, t) => at(name, t) > threshold(name);
    const peak = (name, t) =>
      on(name, t) && at(name, t) > at(name, t - 1) && at(name, t) >= at(name, t + 1);

    const starts = (t) => (rolls.onset ? peak("onset", t) : on("frame", t) && !on("frame", t - 1));
    const released = (t) => rolls.held && on("pedal", t) && !on("held", t);
    const stops = (t) => (!on("frame", t) || peak("offset", t) || released(t)) && !on("onset", t);
    const end = (t) => {
      if (rolls.offset_shift && peak("offset", t)) return t + at("offset_shift", t);
      const [above, below] = [t - 1, t].map((each) => at("frame", each) - threshold("frame"));
      return above > 0 && below <= 0 ? t - 1 + above / (above - below) : t;
    };

    let open = null;
    for (let t = 0; t <= frames; t++) {
      if (starts(t)) {
        const start = t + (rolls.onset || rolls.onset_shift ? at("onset_shift", t) : -0.5);
        if (open) yield { ...open, end: start };
        const velocity = Math.round(127 * (rolls.velocity ? at("velocity", t) : PLAIN_VELOCITY));
        open = { start, pitch: LOWEST_PITCH + key, velocity: Math.min(Math.max(velocity, 1), 127) };
      } else if (open && stops(t)) {
        yield { ...open, end: end(t) };
        open = null;
      }
    }
  }
}
