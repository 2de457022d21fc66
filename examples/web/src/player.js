// Playing the recording and its notes on one clock, with a balance between them.

const LOOKAHEAD_SECONDS = 1.5; // A background tab's timers fire only once a second.
const RELEASE_SECONDS = 0.05;
const PARTIALS = [0, 1, 0.45, 0.25, 0.12, 0.07, 0.03];

export class Player {
  #context = new AudioContext();
  #recordingLevel = new GainNode(this.#context);
  #notesLevel = new GainNode(this.#context);
  #timbre = new PeriodicWave(this.#context, { imag: PARTIALS });
  #performance;
  #position = 0;
  #run = null;

  constructor() {
    this.#recordingLevel.connect(this.#context.destination);
    this.#notesLevel.connect(new DynamicsCompressorNode(this.#context)).connect(this.#context.destination);
  }

  load(performance) {
    this.pause();
    [this.#performance, this.#position] = [performance, 0];
  }

  get playing() {
    return this.#run !== null;
  }

  /** In seconds. */
  get position() {
    const now = this.#run ? this.#context.currentTime - this.#run.zero : this.#position;
    return Math.min(now, this.#performance?.duration ?? 0);
  }

  set position(seconds) {
    const resume = this.playing;
    this.pause();
    this.#position = Math.min(Math.max(seconds, 0), this.#performance.duration);
    if (resume && this.#position < this.#performance.duration) this.play();
  }

  /** From 0, the recording alone, to 1, the notes alone. */
  set balance(share) {
    this.#recordingLevel.gain.value = Math.cos((share * Math.PI) / 2);
    this.#notesLevel.gain.value = Math.sin((share * Math.PI) / 2);
  }

  play() {
    const { notes, duration, recording } = this.#performance;
    const from = this.#position < duration ? this.#position : 0;
    this.#context.resume();
    const zero = this.#context.currentTime - from;
    const source = new AudioBufferSourceNode(this.#context, { buffer: recording });
    source.connect(this.#recordingLevel);
    source.start(0, from);
    const voices = new GainNode(this.#context);
    voices.connect(this.#notesLevel);

    let next = 0;
    const schedule = () => {
      for (; notes[next]?.onset < this.position + LOOKAHEAD_SECONDS; next++) {
        const note = notes[next];
        const end = this.#soundsUntil(note);
        if (end > from) this.#sound(note, zero + Math.max(note.onset, from), zero + end).connect(voices);
      }
      if (this.position >= duration) this.pause();
    };
    this.#run = { zero, source, voices, timer: setInterval(schedule, 100) };
    schedule();
  }

  pause() {
    if (!this.#run) return;
    this.#position = this.position;
    clearInterval(this.#run.timer);
    this.#run.source.stop();
    this.#run.voices.disconnect();
    this.#run = null;
  }

  #soundsUntil({ offset }) {
    const press = this.#performance.pedals.find((pedal) => pedal.onset <= offset && offset < pedal.offset);
    return press?.offset ?? offset;
  }

  #sound({ pitch, velocity }, start, end) {
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const tone = new OscillatorNode(this.#context, { frequency, periodicWave: this.#timbre });
    const envelope = new GainNode(this.#context, { gain: 0 });
    const level = 0.25 * (velocity / 127) ** 1.5;
    envelope.gain.setTargetAtTime(level, start, 0.002);
    envelope.gain.setTargetAtTime(level / 4, Math.min(start + 0.01, end), 0.5);
    envelope.gain.setTargetAtTime(0, end, RELEASE_SECONDS);
    tone.start(start);
    tone.stop(end + 6 * RELEASE_SECONDS);
    return tone.connect(envelope);
  }
}
