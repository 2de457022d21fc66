// The model runs here, so that the page never stalls.

import { decimate, mixDown } from "./audio.js";
import { decode } from "./decoding.js";
import { InferenceSession } from "./runtime/ort.wasm.min.mjs";
import { activations } from "./windows.js";

onmessage = async ({ data: { model, spec, channels, factor } }) => {
  try {
    const audio = decimate(mixDown(channels), factor);
    const session = await InferenceSession.create(model);
    const rolls = await activations(session, spec, audio, (progress) => postMessage({ progress }));
    postMessage({ events: decode(rolls, spec, audio.length / spec.sample_rate) });
  } catch (error) {
    postMessage({ error: `The model failed: ${error.message ?? error}` });
  }
};
