// From a browser's decoded channels to the samples that a model takes.

const CUTOFF = 0.955; // Of the new rate's highest frequency.
const REACH = 40; // Samples at the new rate, on each side of the filter.

/** The mean of the channels, with any that is wired in opposite phase flipped. */
export function mixDown(channels) {
  const mono = new Float32Array(channels[0].length);
  for (const samples of channels) {
    const opposed = dot(mono, samples) < -0.9 * Math.sqrt(dot(mono, mono) * dot(samples, samples));
    const weight = (opposed ? -1 : 1) / channels.length;
    for (let index = 0; index < mono.length; index++) mono[index] += weight * samples[index];
  }
  return mono;
}

/** Low-pass and keep every `factor`th sample, with no delay. */
export function decimate(samples, factor) {
  const reach = REACH * factor;
  const kernel = Float32Array.from({ length: 2 * reach + 1 }, (_, index) => {
    const lag = Math.PI * (index - reach);
    const blackman = 0.42 + 0.5 * Math.cos(lag / reach) + 0.08 * Math.cos((2 * lag) / reach);
    return blackman * (lag ? Math.sin((CUTOFF * lag) / factor) / lag : CUTOFF / factor);
  });
  const padded = new Float32Array(samples.length + 2 * reach);
  padded.set(samples, reach);
  const result = new Float32Array(Math.ceil(samples.length / factor));
  return result.map((_, index) => dot(kernel, padded, index * factor));
}

function dot(a, b, from = 0) {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[from + index];
  return sum;
}
