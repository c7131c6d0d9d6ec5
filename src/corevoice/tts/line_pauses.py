"""Puts pauses between the short lines, such as a list's items, that a model has rendered in one pass."""

import numpy as np

from corevoice.kernels import Floats
from corevoice.text.segments import Segment
from corevoice.text.words import written_phonemes

_WINDOW_SECONDS = 0.02  # over which the quietest moment is found
_LATE_SECONDS = 0.03  # how far that moment may lie after the time that the model gives to the next word
_FADE_SECONDS = 0.005


def with_line_pauses(segment: Segment, speech: Floats, edges: np.ndarray, rate: int) -> tuple[Floats, np.ndarray]:
    """The sound, and its `edges`, which are [symbols + 1]: the sample at which each symbol starts, then the end."""
    next_word = 0  # its first symbol
    for word in segment.words[:-1]:
        word_end = next_word + len(word.before) + len(word.phonemes)
        next_word += len(written_phonemes(word))
        if not word.line_pause:
            continue
        cut = _quietest(speech, int(edges[word_end]), int(edges[next_word] + _LATE_SECONDS * rate), rate)
        silence = np.zeros(round(word.line_pause * rate), np.float32)
        speech = np.concatenate([_faded(speech[:cut], rate), silence, _faded(speech[cut:][::-1], rate)[::-1]])
        edges = np.concatenate([np.minimum(edges[:next_word], cut), np.maximum(edges[next_word:], cut) + len(silence)])
    return speech, edges


def _quietest(speech: Floats, first: int, last: int, rate: int) -> int:
    half = round(_WINDOW_SECONDS * rate / 2)
    first = min(max(first, 0), len(speech))
    around = np.pad(speech, half)[first : max(first, last) + 2 * half]
    energy = np.convolve(np.square(around), np.ones(2 * half), "valid")
    return first + int(np.argmin(energy))


def _faded(samples: Floats, rate: int) -> Floats:
    """At its end."""
    gain = np.minimum(np.arange(len(samples), 0, -1, dtype=np.float32) / round(_FADE_SECONDS * rate), 1)
    return samples * gain
