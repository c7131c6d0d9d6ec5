"""Records what Silero's ONNX graph gives on whisper/speech.flac, into whisper/silero.npz.

Run by hand, with onnxruntime and soundfile, on the path of silero_vad/data/silero_vad.onnx from silero-vad==6.3.
There is one probability for each 512 samples; the last frame is filled with zeros.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile

FOLDER = Path(__file__).with_name("whisper")
FRAME, CONTEXT = 512, 64


def probabilities(session, samples):
    padded = np.pad(samples, (CONTEXT, -len(samples) % FRAME))
    state = np.zeros((2, 1, 128), np.float32)
    for start in range(0, len(samples), FRAME):
        frame = padded[None, start : start + CONTEXT + FRAME]
        probability, state = session.run(None, {"input": frame, "state": state, "sr": np.array(16000)})
        yield probability.item()


if __name__ == "__main__":
    samples, _ = soundfile.read(FOLDER / "speech.flac", dtype="float32")
    found = list(probabilities(onnxruntime.InferenceSession(sys.argv[1]), samples))
    np.savez_compressed(FOLDER / "silero.npz", probabilities=np.float32(found))
