"""The body of a request for speech, and the runs of text that it asks for."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, Field, model_validator

from corevoice.errors import InputError
from corevoice.models.kokoro.languages import KOKORO_LANGUAGES
from corevoice.server.openai.ssml import read_ssml
from corevoice.server.request_options import request_fields
from corevoice.server.tts_jobs import Run
from corevoice.tts.options import FASTEST, SLOWEST, SynthesisOptions, every_option
from corevoice.tts.roles import NARRATOR, VOICE_TAG

Format = Literal["mp3", "opus", "aac", "flac", "wav", "pcm"]
Speed = Annotated[float, Field(ge=SLOWEST, le=FASTEST, description="How fast it speaks, as a multiple of the usual.")]
# An empty one is none, and Kokoro's letters, such as "a" for American English, serve every model.
Language = Annotated[str | None, AfterValidator(lambda given: KOKORO_LANGUAGES.get(given, given or None))]

RATE = 24000  # OpenAI's. A client of `pcm` has no header to tell it any other
_PAUSE = re.compile(r"\[ ?pause ?:[^\[\]]{0,40}\]", re.IGNORECASE)
_MOST_RUNS, _MOST_VOICES = 2000, 32

SynthesisFields = request_fields("SynthesisFields", every_option(), besides=["voice", "speed", "language"])


class VoiceId(BaseModel):
    id: str


class Alias(BaseModel):
    voice: str
    rate: Speed | None = None


class SpeechRequest(SynthesisFields):  # type: ignore[misc, valid-type]
    input: str = Field(examples=["Hello from this computer."], description="The text to speak.")
    model: str | None = Field(
        None, examples=["tts-1"], description="One of /v1/models. OpenAI's names mean the default."
    )
    voice: str | VoiceId | None = Field(None, examples=["alloy"], description="One of /v1/audio/voices, or a blend.")
    speed: Speed = SynthesisOptions.speed
    response_format: Format = Field("mp3", description="`pcm` is 16-bit mono with no header.")
    stream_format: Literal["audio", "sse"] = Field("audio", description="`sse` sends the sound as events, in base64.")
    stream: bool = Field(True, description="If false, the answer comes whole, with its length in its header.")
    instructions: str | None = Field(None, description="Has no effect.")
    language: Language = Field(
        None,
        validation_alias=AliasChoices("language", "lang_code"),
        description="The text's language, if it is not the voice's. `lang_code` is the same.",
    )
    sample_rate: int = Field(RATE, ge=8000, le=48000, description="Samples a second.")
    volume_multiplier: float = Field(
        1.0, ge=0, le=10, description="Scales the samples. What passes full scale is clipped."
    )
    normalization_options: dict[str, Any] | None = Field(None, description="Has no effect.")
    allow_voice_tags: bool = Field(False, description="Obey [voice:NAME] and [rate:1.2] in the text.")
    voice_aliases: dict[str, str | Alias] = Field(
        default_factory=dict, description="Names of your own for voices and blends, in `voice` and in tags."
    )
    ssml: bool = Field(False, description="Read a text that begins with `<speak>` as SSML.")
    return_download_link: bool = Field(
        False, description="Keep a copy for an hour, at the path in the header `X-Download-Path`."
    )
    download_format: Format | None = Field(None, description="Of that copy. By default it is `response_format`.")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given

    def runs(self) -> list[Run]:
        voice = self.voice.id if isinstance(self.voice, VoiceId) else self.voice
        if self.ssml and self.input.lstrip("\ufeff \t\r\n").startswith(("<speak", "<?xml", "<!")):
            runs = read_ssml(self.input, voice)
        elif self.allow_voice_tags:
            runs = _tagged(self.input, voice)
        else:
            runs = [Run(self.input, voice)]
        runs = _merged(runs)
        if len(runs) > _MOST_RUNS or len({run.voice for run in runs}) > _MOST_VOICES:
            raise InputError(f"A request may have {_MOST_VOICES} voices and {_MOST_RUNS} changes. Send it in parts.")
        aliases = {name.strip().casefold(): target for name, target in self.voice_aliases.items()}
        return [self._resolved(run, aliases.get((run.voice or "").strip().casefold())) for run in runs]

    def _resolved(self, run: Run, alias: str | Alias | None) -> Run:
        speed = self.speed * run.speed
        if isinstance(alias, Alias):
            speed *= alias.rate or 1
        voice = alias.voice if isinstance(alias, Alias) else alias or run.voice
        return Run(run.text, voice, min(max(speed, SLOWEST), FASTEST))


class CaptionedSpeechRequest(SpeechRequest):
    return_timestamps: bool = Field(True, description="If false, the list of times is empty.")


def _tagged(text: str, narrator: str | None) -> list[Run]:
    runs = []
    voice = narrator
    start = 0
    rate = 1.0
    for tag in VOICE_TAG.finditer(text):
        runs.append(Run(text[start : tag.start()], voice, rate))
        start = tag.end()
        if tag[1]:
            voice = narrator if tag[1].strip().lower() == NARRATOR else tag[1].strip()
            rate = 1.0
        else:
            rate = float(tag[2])
    return [*runs, Run(text[start:], voice, rate)]


def _merged(runs: list[Run]) -> list[Run]:
    """A run with no words, such as a pause or a full stop between two tags, joins its neighbour."""
    groups: list[tuple[Run, list[str]]] = []
    leading: list[str] = []
    for run in runs:
        text = str(run.text)
        has_words = re.search(r"[^\W_]", _PAUSE.sub("", text))
        if not groups:
            leading.append(text)
            if has_words:
                groups.append((run, leading))
            continue
        last, texts = groups[-1]
        if has_words and (run.voice, run.speed) != (last.voice, last.speed):
            groups.append((run, [text]))
        else:
            texts.append(text)
    if not groups:
        groups.append((runs[-1], leading))
    return [run._replace(text="".join(texts)) for run, texts in groups]
