// The piano roll. Only the stretch around the playhead is drawn, so length costs little.

const PIXELS_PER_SECOND = 80;
const KEYBOARD = 56;
const RULER = 28;
const FEWEST_KEYS = 30;
const BLACK_KEYS = new Set([1, 3, 6, 8, 10]);
const INK = { row: "#0f1219", line: "#ffffff12", label: "#8d96ab", active: "#ffd27a", pedal: "#6fd6c888" };

export function clock(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

export class Roll {
  #canvas;
  #pen;
  #performance;
  #lowest;
  #highest;
  #view;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d");
    this.show({ notes: [], pedals: [], duration: 0 });
  }

  show(performance) {
    const pitches = [...new Set(performance.notes.map((note) => note.pitch))];
    const [low, high] = pitches.length ? [Math.min(...pitches), Math.max(...pitches)] : [48, 84];
    const margin = Math.max(2, Math.ceil((FEWEST_KEYS - high + low) / 2));
    [this.#performance, this.#lowest, this.#highest] = [performance, low - margin, high + margin];
  }

  /** The time under `x`, in CSS pixels from the canvas's left edge. */
  secondsAt(x) {
    return this.#view.start + (x - KEYBOARD) / this.#view.scale;
  }

  draw(position) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const { notes, pedals, duration } = this.#performance;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.#pen.scale(devicePixelRatio, devicePixelRatio);
    this.#pen.font = "11px Inter, system-ui, sans-serif";
    this.#pen.textBaseline = "middle";

    const span = Math.min((width - KEYBOARD) / PIXELS_PER_SECOND, duration || Infinity);
    const start = Math.max(Math.min(position - span / 3, duration - span), 0);
    const row = (height - RULER) / (this.#highest - this.#lowest + 1);
    this.#view = { width, height, start, span, row, scale: (width - KEYBOARD) / span };

    const visible = ({ onset, offset }) => offset > start && onset < start + span;
    const sounding = new Set(notes.filter(({ onset, offset }) => onset <= position && position < offset));
    this.#grid();
    for (const note of notes.filter(visible)) this.#note(note, sounding.has(note));
    for (const { onset, offset } of pedals.filter(visible)) {
      this.#box(INK.pedal, this.#x(onset), RULER - 5, this.#x(offset) - this.#x(onset), 3);
    }
    if (duration) this.#box(INK.active, this.#x(position), 0, 1.5, height);
    this.#keyboard(new Set([...sounding].map((note) => note.pitch)));
  }

  #x(seconds) {
    return KEYBOARD + (seconds - this.#view.start) * this.#view.scale;
  }

  #y(pitch) {
    return RULER + (this.#highest - pitch) * this.#view.row;
  }

  #box(colour, x, y, width, height, radius = 0) {
    this.#pen.fillStyle = colour;
    this.#pen.beginPath();
    this.#pen.roundRect(x, y, width, height, radius);
    this.#pen.fill();
  }

  #grid() {
    const { width, height, start, span, row } = this.#view;
    for (let pitch = this.#lowest; pitch <= this.#highest; pitch++) {
      if (BLACK_KEYS.has(pitch % 12)) this.#box(INK.row, 0, this.#y(pitch), width, row);
      if (pitch % 12 === 0) this.#box(INK.line, 0, this.#y(pitch - 1), width, 1);
    }
    this.#box(INK.line, 0, RULER - 1, width, 1);
    for (let second = Math.floor(start); second < start + span; second++) {
      this.#box(INK.line, this.#x(second), 0, 1, height);
      this.#pen.fillStyle = INK.label;
      this.#pen.fillText(clock(second), this.#x(second) + 7, RULER / 2);
    }
  }

  #note({ onset, offset, pitch, velocity }, sounding) {
    const loudness = velocity / 127;
    const colour = sounding ? INK.active : `hsl(${265 - 115 * loudness} 75% 66%)`;
    const length = Math.max(this.#x(offset) - this.#x(onset) - 1, 2);
    this.#box(colour, this.#x(onset), this.#y(pitch) + 0.5, length, this.#view.row - 1, 3);
  }

  #keyboard(pressed) {
    const { height, row } = this.#view;
    this.#pen.clearRect(0, 0, KEYBOARD, RULER);
    this.#box("#e6e9f0", 0, RULER, KEYBOARD, height);
    for (let pitch = this.#lowest; pitch <= this.#highest; pitch++) {
      const [y, black] = [this.#y(pitch), BLACK_KEYS.has(pitch % 12)];
      if (black) this.#box("#aab1c2", 0, y + row / 2, KEYBOARD, 1);
      else if (pitch % 12 === 4 || pitch % 12 === 11) this.#box("#aab1c2", 0, y, KEYBOARD, 1);
      if (black || pressed.has(pitch)) {
        const colour = pressed.has(pitch) ? "#f5b23d" : "#1b2030";
        this.#box(colour, 0, y, black ? 0.55 * KEYBOARD : KEYBOARD, row, [0, 2, 2, 0]);
      }
    }
    this.#pen.fillStyle = "#39415a";
    for (let pitch = 12 * Math.ceil(this.#lowest / 12); pitch <= this.#highest; pitch += 12) {
      this.#pen.fillText(`C${pitch / 12 - 1}`, KEYBOARD - 19, this.#y(pitch) + row / 3);
    }
  }
}
