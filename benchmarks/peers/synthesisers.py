"""Kokoro and Piper on ONNX Runtime, through their usual packages. "audio" is the seconds of speech made."""

import asyncio
import json
import wave
from pathlib import Path

from onnx_session import session


class KokoroOnnx:
    def __init__(self, graph, voices, threads):
        from kokoro_onnx import Kokoro

        self.model = Kokoro.from_session(session(graph, threads), voices)

    def speak(self, text):
        samples, rate = self.model.create(text, "af_heart")
        return {"audio": len(samples) / rate}

    def render(self, phonemes):
        samples, rate = self.model.create(phonemes, "af_heart", is_phonemes=True, trim=False)
        return {"audio": len(samples) / rate}

    def first_audio(self, text):
        async def first():
            async for samples, rate in self.model.create_stream(text, "af_heart"):
                return {"audio": len(samples) / rate}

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
        chunks = self.voice.synthesize(text)
        return {"audio": sum(len(chunk.audio_float_array) / chunk.sample_rate for chunk in chunks)}

    def save(self, text, path):
        with wave.open(path, "wb") as file:
            self.voice.synthesize_wav(text, file)
