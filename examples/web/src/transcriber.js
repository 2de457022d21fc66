// A file in, notes out: all that another page needs to call.

import { readMetadata } from "./metadata.js";

/** Transcribe a File or Blob with the bytes of a model.onnx. Gives { notes, pedals, duration }. */
export async function transcribe(file, model, { progress = () => {}, signal } = {}) {
  const spec = readMetadata(model);
  const audio = await readMono(file, spec.sample_rate);
  const duration = audio.length / spec.sample_rate;
  signal?.throwIfAborted();

  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = () => reject(new Error("The runtime could not be loaded."));
    worker.onmessage = ({ data }) => {
      if (data.error) reject(new Error(data.error));
      else if (data.performance) resolve({ ...data.performance, duration });
      else progress(data.progress);
    };
    worker.postMessage({ model, spec, audio }, [audio.buffer]);
  }).finally(() => worker.terminate());
}

async function readMono(file, rate) {
  const context = new OfflineAudioContext(1, 1, rate);
  const decoded = await context.decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error("This browser cannot read the file as audio.");
  });
  const mono = new Float32Array(decoded.length);
  const channels = decoded.numberOfChannels;
  for (let channel = 0; channel < channels; channel++) {
    const samples = decoded.getChannelData(channel);
    // A channel wired in opposite phase would cancel the others.
    const opposed = dot(mono, samples) < -0.9 * Math.sqrt(dot(mono, mono) * dot(samples, samples));
    const weight = (opposed ? -1 : 1) / channels;
    for (let index = 0; index < mono.length; index++) mono[index] += weight * samples[index];
  }
  return mono;
}

function dot(a, b) {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += a[index] * b[index];
  return sum;
}
