"""Runs in the peers' environment: answers each JSON request on standard input with one timed call."""

import asyncio
import json
import re
import sys
import time
import wave
from pathlib import Path

import onnxruntime


def session(graph, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class KokoroOnnx:
    def __init__(self, graph, voices, threads):
        from kokoro_onnx import Kokoro

        self.model = Kokoro.from_session(session(graph, threads), voices)

    def speak(self, text):
        samples, rate = self.model.create(text, "af_heart")
        return len(samples) / rate

    def render(self, phonemes):
        samples, rate = self.model.create(phonemes, "af_heart", is_phonemes=True, trim=False)
        return len(samples) / rate

    def first_audio(self, text):
        async def first():
            async for samples, rate in self.model.create_stream(text, "af_heart"):
                return len(samples) / rate

        return asyncio.run(first())

    def save(self, text, path):
        import soundfile

        soundfile.write(path, *self.model.create(text, "af_heart"))


class PiperTts:
    def __init__(self, graph, threads):
        from piper import PiperConfig, PiperVoice

        config = PiperConfig.from_dict(json.loads(Path(f"{graph}.json").read_bytes()))
        self.voice = PiperVoice(session=session(graph, threads), config=config)

    def speak(self, text):
        return sum(len(chunk.audio_float_array) / chunk.sample_rate for chunk in self.voice.synthesize(text))

    def save(self, text, path):
        with wave.open(path, "wb") as file:
            self.voice.synthesize_wav(text, file)


if __name__ == "__main__":
    name, *settings = json.loads(sys.argv[1])
    peer = {"kokoro-onnx": KokoroOnnx, "piper-tts": PiperTts}[name](*settings)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        start = time.perf_counter()
        audio = getattr(peer, method)(*arguments)
        seconds = time.perf_counter() - start
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
        print(json.dumps({"seconds": seconds, "audio": audio, "peak": peak}), flush=True)
