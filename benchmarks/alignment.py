"""Word starts from `align` beside a wav2vec2 CTC alignment, and the cues that break a rule.

The English clips are joined into one talk. Its first clips are an intro that the script lacks, and the script has a
paragraph that the talk lacks. The peer aligns each clip by itself, so it has neither difficulty.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import Counter

import harness
import numpy as np
import recordings
from caption_rules import Checker, read_cues
from rapidfuzz.distance import Levenshtein
from recognition import load
from recordings import RATE

from corevoice import Audio

INTRO = slice(0, 3)  # of the clips
SKIPPED = slice(30, 35)
PAUSE = 0.5  # seconds between clips
LINES = {"zh": (16, 9), "ja": (13, 7)}  # the width and the reading speed, where they are not 42 and 20


def ctc_starts(clips):
    """By the clip's name, the start of each word. They take minutes, so they are kept in the peer's environment."""
    python = harness.peers_python("parakeet_peers.txt")  # which has transformers
    kept = python.parents[1] / "starts.json"
    starts = json.loads(kept.read_text()) if kept.exists() else {}
    missing = [clip for clip in clips if clip.name not in starts]
    if not missing:
        return starts
    with tempfile.TemporaryDirectory() as folder:
        requests = []
        for clip in missing:
            path = f"{folder}/{clip.name}.npy"
            np.save(path, clip.samples)
            words = [re.sub("[^a-z']", "", word) for word in clip.transcript.lower().split()]
            requests.append({"samples": path, "words": words})
        command = [python, harness.HERE / "peers/ctc_alignment.py"]
        answer = subprocess.run(command, input=json.dumps(requests), stdout=subprocess.PIPE, text=True, check=True)
    for clip, times in zip(missing, json.loads(answer.stdout), strict=True):
        starts[clip.name] = [start for start, _ in times]
    kept.write_text(json.dumps(starts))
    return starts


def talk(clips, starts):
    """Its audio, its script, and each word that is both in the script and spoken, with the peer's start."""
    parts, paragraphs, expected = [], [], []
    for clip in clips:
        if clip not in clips[INTRO]:
            paragraphs.append(clip.transcript)
        if clip in clips[SKIPPED]:
            continue
        offset = sum(map(len, parts)) / RATE
        parts += [clip.samples, np.zeros(round(PAUSE * RATE), np.float32)]
        if clip not in clips[INTRO]:
            expected += zip(clip.transcript.split(), offset + np.array(starts[clip.name]), strict=True)
    return Audio(np.concatenate(parts), RATE), "\n\n".join(paragraphs), expected


def word_starts(result, expected):
    """Cells of the table."""
    words = [word for segment in result.segments for word in segment.words]
    edits = Levenshtein.opcodes([word.text for word in words], [text for text, _ in expected])
    errors = []
    for run in edits.as_matching_blocks():
        errors += [words[run.a + index].start - expected[run.b + index][1] for index in range(run.size)]
    milliseconds = 1000 * np.array(errors)
    median, ninetieth = np.percentile(np.abs(milliseconds), [50, 90])
    return [
        f"{median:.0f} ms",
        f"{ninetieth:.0f} ms",
        f"{np.median(milliseconds):+.0f} ms",
        f"{len(expected) - len(errors)} of {len(expected)}",
        str(len(words) - len(errors)),
    ]


def cue_rules(name, transcripts):
    """A row of the table."""
    cues = faults = 0
    broken = Counter()
    for transcript in transcripts:
        width, speed = LINES.get(transcript.language, (42, 20))
        checker = Checker(transcript, width, 2, speed)
        captions = transcript.vtt()
        cues += len(read_cues(captions))
        faults += len(checker.faults(captions))
        broken.update(checker.broken(captions))
    return [name, str(cues), str(faults), ", ".join(f"{count} {rule}" for rule, count in broken.items()) or "None"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["auto", "whisper-base"])
    parser.add_argument("--threads", type=int)
    chosen = parser.parse_args()
    clips = [clip for clip in recordings.english() if not re.search(r"\d", clip.transcript)]  # the peer has no digits
    audio, script, expected = talk(clips, ctc_starts(clips))
    print(f"{harness.cpu_name()}, {audio.duration:.0f} s of speech\n")

    harness.table("Model", "Median", "90th percentile", "Median with sign", "Words lost", "Unspoken words kept", "Time")
    results = []
    for name in chosen.models:
        asr = load(name, chosen.threads)
        start = time.perf_counter()
        results.append(asr.align(audio, script))
        harness.row(name, *word_starts(results[-1], expected), f"{time.perf_counter() - start:.1f} s")

    print(f"\nCaptions, with {chosen.models[0]}\n")
    harness.table("From", "Cues", "Break a rule that could be kept", "Rules that could not be kept")
    asr = load(chosen.models[0], chosen.threads)
    harness.row(*cue_rules("align, English", results[:1]))
    harness.row(*cue_rules("transcribe, English", [asr.transcribe(audio)]))
    others = [asr.transcribe(clip.path) for clip in recordings.foreign()]
    harness.row(*cue_rules("transcribe, six other languages", others))


if __name__ == "__main__":
    main()
