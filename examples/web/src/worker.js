// The model runs here, so that the page never stalls.

import { decode } from "./decoding.js";
import { InferenceSession } from "./runtime/ort.wasm.min.mjs";
import { activations } from "./windows.js";

onmessage = async ({ data: { model, spec, audio } }) => {
  try {
    const session = await InferenceSession.create(model);
    const rolls = await activations(session, spec, audio, (progress) => postMessage({ progress }));
    postMessage({ performance: decode(rolls, spec, audio.length / spec.sample_rate) });
  } catch (error) {
    postMessage({ error: `The model failed: ${error.message ?? error}` });
  }
};
