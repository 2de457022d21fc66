"""Spotify's basic-pitch, on its ONNX graph."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from amtzoo.audio import Samples
from amtzoo.notes import Note, Performance
from amtzoo.registry.protocols import Adapter, ForeignSystem

SAMPLE_RATE = 22050
THRESHOLDS = {"onset_thresh": 0.5, "frame_thresh": 0.3}
"""The defaults of its `predict`, which is not called because it prints."""


def _load(threads: int | None) -> ForeignSystem:
    logging.root.addFilter(_is_news)
    try:
        import basic_pitch
    finally:
        logging.root.removeFilter(_is_news)
    import onnxruntime
    import soundfile
    from basic_pitch.inference import Model, run_inference
    from basic_pitch.note_creation import model_output_to_notes

    graph = basic_pitch.build_icassp_2022_model_path(basic_pitch.FilenameSuffix.onnx)
    model = Model(graph)
    if threads:  # It has no setting for them, so its session is replaced.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        model.model = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def transcribe(samples: Samples) -> Performance:
        with TemporaryDirectory() as folder:  # It reads only files.
            path = Path(folder) / "audio.wav"
            soundfile.write(path, samples, SAMPLE_RATE, "FLOAT")
            _, events = model_output_to_notes(run_inference(path, model), **THRESHOLDS)
        return Performance(
            [
                Note(float(onset), float(offset), int(pitch), max(round(127 * float(level)), 1))
                for onset, offset, pitch, level, _ in events
            ]
        )

    return transcribe


def _is_news(record: logging.LogRecord) -> bool:
    """On import it warns of each of the three runtimes that are not used here."""
    return "is not installed" not in record.getMessage()


adapter = Adapter(
    load=_load,
    sample_rate=SAMPLE_RATE,
    module="basic_pitch",
    # Its own requirements would bring TensorFlow, and with it a numpy too old for amtzoo.
    install='pip install --no-deps basic-pitch && pip install librosa mir_eval "resampy>=0.4.3"',
    summary="basic-pitch, by Bittner et al. (2022): https://github.com/spotify/basic-pitch",
    instruments="any pitched instrument",
)
