// The page's controls.

import { toMidi } from "./midi.js";
import { Player } from "./player.js";
import { clock, Roll } from "./roll.js";
import { transcribe } from "./transcriber.js";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
const roll = new Roll(ui.roll);
const player = new Player();
let shown = null;
let job = null;
let frame = 0;

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} is missing from this site.`);
  return response.blob();
}

/** A newer file cancels this one, and a failure keeps the notes that were on show. */
async function open(name, source) {
  job?.abort();
  const { signal } = (job = new AbortController());
  player.pause();
  ui.progress.removeAttribute("value");
  report("working", name, "Listening…");
  try {
    const [file, graph] = await Promise.all([source, get("model.onnx")]);
    const progress = (share) => (ui.progress.value = share);
    const model = new Uint8Array(await graph.arrayBuffer());
    show(name, await transcribe(file, model, { progress, signal }));
  } catch (error) {
    if (!signal.aborted) report("failed", shown?.name ?? "", `${name}: ${error.message}`);
  }
}

function show(name, performance) {
  shown = { name, performance };
  player.load(performance);
  roll.show(performance);
  ui.seek.max = performance.duration;
  ui.transport.disabled = ui.save.disabled = false;
  ui.welcome.hidden = true;
  const count = performance.notes.length;
  report("ready", name, `${count.toLocaleString()} ${count === 1 ? "note" : "notes"}`);
}

function report(state, name, status) {
  document.body.dataset.state = state;
  ui.name.textContent = name;
  ui.status.textContent = status;
  redraw();
}

function redraw() {
  roll.draw(player.position);
  ui.seek.value = player.position;
  ui.time.textContent = `${clock(player.position)} / ${clock(shown?.performance.duration ?? 0)}`;
  ui.play.ariaLabel = player.playing ? "Pause" : "Play";
  cancelAnimationFrame(frame);
  if (player.playing) frame = requestAnimationFrame(redraw);
}

function seek(seconds) {
  if (shown) player.position = seconds;
  redraw();
}

function toggle() {
  if (player.playing) player.pause();
  else player.play();
  redraw();
}

function save() {
  const href = URL.createObjectURL(toMidi(shown.performance));
  const download = `${shown.name.replace(/\.[^.]*$/, "")}.mid`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}

function openFirst([file]) {
  if (file) open(file.name, file);
  ui.file.value = ""; // So that choosing the same file again counts as a change.
}

ui.choose.onclick = ui.browse.onclick = () => ui.file.click();
ui.file.onchange = () => openFirst(ui.file.files);
ui.demo.onclick = () => open("demo.ogg", get("demo.ogg"));
ui.play.onclick = toggle;
ui.save.onclick = save;
ui.seek.oninput = () => seek(ui.seek.valueAsNumber);
ui.roll.onclick = (event) => seek(roll.secondsAt(event.offsetX));
ui.balance.oninput = () => (player.balance = ui.balance.valueAsNumber);
ui.balance.oninput();

onkeydown = (event) => {
  if (event.code !== "Space" || !shown || event.target.matches("button")) return;
  event.preventDefault();
  toggle();
};
ondragover = ondragleave = ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") openFirst(event.dataTransfer.files);
};
new ResizeObserver(redraw).observe(ui.roll);
