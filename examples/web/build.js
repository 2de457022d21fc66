// Gather the page, the runtime and a model in dist/, which any static host can serve.
// node build.js [MODEL.onnx]

import { cpSync } from "node:fs";

const here = (path) => new URL(path, import.meta.url);
const model = process.argv[2] ?? here("../../plugins/amtzoo_overtone/models/overtone-general/model.onnx");
const runtime = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"];

cpSync(here("src"), here("dist"), { recursive: true });
cpSync(model, here("dist/model.onnx"), { dereference: true });
cpSync(here("../demo.ogg"), here("dist/demo.ogg"));
for (const name of runtime) {
  cpSync(here(`node_modules/onnxruntime-web/dist/${name}`), here(`dist/runtime/${name}`));
}
