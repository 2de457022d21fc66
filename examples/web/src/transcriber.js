// A file in, notes out: all that another page needs to call.

import { readMetadata } from "./metadata.js";

// A browser's resampler aliases on the way down, so it stops at a multiple of the model's rate.
const LOWEST_DECODED_RATE = 44100;

/**
 * Transcribe a File or Blob with the bytes of a model.onnx.
 * Gives { notes, pedals, duration, recording }, where the recording is an AudioBuffer.
 */
export async function transcribe(file, model, { progress = () => {}, signal } = {}) {
  const spec = readMetadata(model);
  const factor = Math.ceil(LOWEST_DECODED_RATE / spec.sample_rate);
  const context = new OfflineAudioContext(1, 1, factor * spec.sample_rate);
  const recording = await context.decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error("This browser cannot read the file as audio.");
  });
  const channels = Array.from({ length: recording.numberOfChannels }, (_, index) =>
    recording.getChannelData(index),
  );
  signal?.throwIfAborted();

  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    worker.onerror = () => reject(new Error("The runtime could not be loaded."));
    worker.onmessage = ({ data }) => {
      if (data.error) reject(new Error(data.error));
      else if (data.events) resolve({ ...data.events, duration: recording.duration, recording });
      else progress(data.progress);
    };
    worker.postMessage({ model, spec, channels, factor });
  }).finally(() => worker.terminate());
}
