// Running a graph over a recording of any length. docs/embedding.md states the rules.

import { Tensor } from "./runtime/ort.wasm.min.mjs";

const SILENCE = 1e-6;

/** Each output for the whole of `audio`, as { keys, values }, with a row of keys for each frame. */
export async function activations(session, { hop, window, before, after }, audio, progress) {
  const frames = Math.ceil(audio.length / hop);
  const padded = new Float32Array((before + frames + after) * hop);
  padded.set(audio, before * hop);

  const rolls = {};
  for (let first = 0; first < frames; first += window) {
    const size = Math.min(window, frames - first);
    const samples = padded.slice(first * hop, (first + before + size + after) * hop);
    const outputs = await session.run({ audio: new Tensor("float32", samples, [1, samples.length]) });
    for (let t = before; t < before + size; t++) {
      const nearby = samples.subarray(Math.max(t - 2, 0) * hop, (t + 3) * hop);
      const sounding = nearby.some((sample) => Math.abs(sample) > SILENCE);
      for (const [name, { dims, data }] of Object.entries(outputs)) {
        const keys = dims[2];
        rolls[name] ??= { keys, values: new Float32Array(frames * keys) };
        const row = data.subarray(t * keys, (t + 1) * keys);
        if (sounding) rolls[name].values.set(row, (first + t - before) * keys);
      }
    }
    progress((first + size) / frames);
  }
  return rolls;
}
