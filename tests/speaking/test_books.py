"""Documents with chapters: one bound file, a file for each, and resuming."""

import json
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from measures import decoded, loudness

import corevoice

BOOK = """---
title: Three Rooms
author: Anonymous
---
# The hall

The hall was long and cold.

# Kitchen / pantry?

Bread was baking in the oven.

# The attic

Nobody had been up there for years.
"""
TITLES = ["The hall", "Kitchen / pantry?", "The attic"]


@pytest.fixture
def book(tmp_path):
    (path := tmp_path / "book.md").write_text(BOOK)
    return path


def chapters_redone(caplog):
    return 3 - caplog.text.count("already done")


def test_an_m4b_has_its_chapters_where_they_are_heard(piper, hear, book, tmp_path):
    seconds = piper.save(book, path := tmp_path / "book.m4b", captions="json")
    with av.open(str(path)) as container:
        marks = container.chapters()
        assert (container.metadata["title"], container.metadata["artist"]) == ("Three Rooms", "Anonymous")
    assert [mark["metadata"]["title"] for mark in marks] == TITLES
    samples, rate = decoded(path)
    start, end = (float(marks[2][edge] * marks[2]["time_base"]) for edge in ("start", "end"))
    assert end == pytest.approx(seconds, abs=0.01)
    assert hear(corevoice.Audio(samples[round(start * rate) :], rate)) == "the attic nobody had been up there for years"
    assert loudness(samples, rate)[0] == pytest.approx(-16, abs=0.5)
    attic = next(word for word in json.loads((tmp_path / "book.json").read_bytes())["words"] if word["text"] == "attic")
    assert start < attic["start"] < start + 0.5
    assert sorted(file.name for file in tmp_path.iterdir()) == ["book.json", "book.m4b", "book.md"]


def test_a_file_for_each_chapter_and_only_changes_are_redone(piper, book, tmp_path, caplog):
    def save(**options):
        caplog.clear()
        with caplog.at_level(logging.INFO, "corevoice"):
            piper.save(book, f"{tmp_path}/out/", format="mp3", captions="srt", **options)
        return chapters_redone(caplog)

    assert save() == 3
    names = ["01 The hall", "02 Kitchen pantry", "03 The attic"]
    assert sorted(path.name for path in (tmp_path / "out").glob("0*")) == [
        f"{name}.{kind}" for name in names for kind in ("mp3", "srt")
    ]
    assert save() == 0
    book.write_text(BOOK.replace("Bread", "Cake"))
    assert save() == 1
    assert "Cake was baking" in (tmp_path / "out" / "02 Kitchen pantry.srt").read_text()
    (tmp_path / "out" / "01 The hall.mp3").write_bytes(b"damaged")
    assert save() == 1
    assert save(lexicon={"attic": "loft"}) == 3
    book.write_text(BOOK.replace("# The attic", "# The roof"))
    save()
    assert "out of place: 03 The attic.mp3" in caplog.text


def test_a_killed_run_resumes_and_gives_the_same_file(piper, book, tmp_path, caplog):
    code = (
        "import corevoice, os, pathlib, sys;"
        "corevoice.load('en_US-ljspeech-medium').save(pathlib.Path(sys.argv[1]), sys.argv[2],"
        " progress=lambda task, *_: task == 'Chapter 3/3' and os.kill(os.getpid(), 9))"
    )
    path = tmp_path / "book.flac"
    assert subprocess.run([sys.executable, "-c", code, book, path]).returncode == -9
    assert not path.exists()
    with caplog.at_level(logging.INFO, "corevoice"):
        piper.save(book, path)
    assert chapters_redone(caplog) == 1
    piper.save(book, tmp_path / "unbroken.flac")
    assert np.array_equal(decoded(path)[0], decoded(tmp_path / "unbroken.flac")[0])
    assert not list(tmp_path.glob("*.parts"))


def test_progress_saved_in_format_1_still_resumes(piper, tmp_path, caplog):
    shutil.copytree(Path(__file__).parent / "progress-1", tmp_path / "out")
    with caplog.at_level(logging.INFO, "corevoice"):
        piper.save("Hello.", tmp_path / "out", per_chapter=True, format="opus")
    assert "already done" in caplog.text


def test_progress_from_a_newer_release_is_left_alone(piper, book, tmp_path):
    (state := tmp_path / "out" / ".corevoice").mkdir(parents=True)
    (state / "progress.json").write_text('{"version": 99}')
    with pytest.raises(corevoice.InputError, match="newer corevoice"):
        piper.save(book, tmp_path / "out", per_chapter=True)


def test_an_unreadable_word_is_refused_before_any_chapter_is_spoken(piper, book, tmp_path):
    book.write_text(BOOK + "\nСпасибо.\n", encoding="utf-8")
    with pytest.raises(corevoice.InputError, match=r"Спасибо.*--lexicon.*'The attic'"):
        piper.save(book, tmp_path / "book.m4b")
    assert list(tmp_path.iterdir()) == [book]
