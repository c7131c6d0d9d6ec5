"""`corevoice batch` on real models: reruns, bad rows, kills, and a Ray cluster."""

import csv
import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import wave
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from serving import wait_until

import corevoice
from corevoice.batch.manifest import read_manifest
from corevoice.batch.run import run_batch
from corevoice.batch.worker import Outcome, TaskConfig
from corevoice.cli import main
from corevoice.io import resume
from corevoice.reporting import log

HERE = Path(__file__).parent
SPEECH = HERE.parent / "models/whisper/speech.flac"
PIPER = "en_US-ljspeech-medium"
TEXTS = {f"row{number:02}": f"Number {number}." for number in range(24)}


@pytest.fixture
def batch(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, and gives its standard error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def batch(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["corevoice", "batch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        errors = capsys.readouterr().err
        assert stop.value.code == status, errors
        return errors

    return batch


def write(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def report(folder, column="status"):
    with Path(folder, "report.csv").open(encoding="utf-8-sig", newline="") as file:
        return [row[column] for row in csv.DictReader(file)]


def outputs(folder):
    return {path.stem: path.read_bytes() for path in Path(folder).glob("*.wav")}


def times(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder).glob("*.wav")}


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    """What the library makes of each text."""
    folder, tts = tmp_path_factory.mktemp("spoken"), corevoice.load(PIPER, threads=1)
    for id, text in TEXTS.items():
        tts.save(text, folder / f"{id}.wav")
    return outputs(folder)


def test_a_rerun_does_only_what_is_missing_or_changed(batch, spoken):
    rows = [{"id": id, "text": text} for id, text in list(TEXTS.items())[:6]]
    write("m.jsonl", rows)
    command = "m.jsonl", "-o", "out", "--model", PIPER, "--processes", 1, "--threads", 1
    batch(*command)
    assert outputs("out") == {row["id"]: spoken[row["id"]] for row in rows}

    shutil.copytree("out", "copy", copy_function=shutil.copyfile)  # with new times
    assert "0 done, 6 unchanged" in batch("m.jsonl", "-o", "copy", "--model", PIPER)

    Path("out/row00.wav").unlink()
    Path("out/row01.wav").write_bytes(bytes(len(spoken["row01"])))
    rows[2]["text"], rows[3]["speed"] = TEXTS["row09"], 2
    write("m.jsonl", [{"id": "new/a", "text": "New."}, *rows])
    before = times("out")
    batch(*command, "--force")
    assert report("out") == ["done"] * 5 + ["unchanged"] * 2
    made = outputs("out")
    assert (made["row00"], made["row01"], made["row02"]) == (spoken["row00"], spoken["row01"], spoken["row09"])
    assert len(made["row03"]) < len(spoken["row03"]) and Path("out/new/a.wav").is_file()
    assert times("out")["row05.wav"] == before["row05.wav"]

    batch(*command, "--rate", 8000)
    with wave.open("out/row05.wav") as file:
        assert file.getframerate() == 8000 and set(report("out")) == {"done"}


def test_bad_rows_are_reported_and_the_rest_go_on(batch, tmp_path):
    for folder in ("elsewhere", "out/folder.wav"):
        Path(folder).mkdir(parents=True)
    Path("out/link").symlink_to(tmp_path / "elsewhere")
    Path("broken.wav").write_text("Not sound at all.")
    shutil.copyfile(SPEECH, "out/kept.wav")
    faults = {
        "../up;Hi.;;": "outside the folder",
        "GOOD;Hi.;;": "same name as that of line 3",
        "link/a;Hi.;;": "link to a place outside",
        "kept;Hi.;;": "an input is never replaced",
        "folder;Hi.;;": "Cannot write",
        "fast;Hi.;;9": "Speed must be",
        "marks;...;;": "nothing to say",
        "absent;;absent.wav;": "no file 'absent.wav'",
        "broken;;broken.wav;": ": broken.wav",
    }
    lines = ["Prompts;;;", "ID;Text;Audio;Speed", "good;=Hello.;;", *faults, "heard;;out/kept.wav;"]
    Path("m.csv").write_text("\n".join(lines))
    command = "m.csv", "-o", "out", "-m", PIPER, "-m", "whisper-tiny", "--processes", 1, "--threads", 1
    errors = batch(*command, status=1).splitlines()
    for line, words in enumerate(faults.values(), 4):
        assert any(error.startswith(f"m.csv, line {line}: ") and words in error for error in errors), errors
    assert report("out") == ["done", *["failed"] * len(faults), "done"]
    assert report("out", "text")[0] == "'=Hello."
    heard = json.loads(Path("out/heard.json").read_text("utf-8"))
    assert heard["file"] == "out/kept.wav" and heard["text"] == report("out", "text")[-1] and heard["segments"]
    assert not os.listdir("elsewhere") and not Path("up.wav").exists()  # noqa: PTH208
    assert Path("out/kept.wav").read_bytes() == SPEECH.read_bytes()


def test_a_folder_is_transcribed_and_a_rewritten_recording_again(batch, spoken):
    Path("in/day").mkdir(parents=True)
    for name in ("in/a.wav", "in/day/b.wav"):
        Path(name).write_bytes(spoken["row07"])
    command = "in", "-o", "in/text", "-m", "whisper-tiny", "--format", "txt", "--language", "en", "--processes", 1
    batch(*command, "--threads", 1)
    Path("in/a.wav").write_bytes(spoken["row07"])
    Path("in/day/b.wav").write_bytes(spoken["row12"])
    batch(*command, "--threads", 1)
    assert report("in/text") == ["unchanged", "done"]
    assert "12" in Path("in/text/day/b.txt").read_text().replace("twelve", "12")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--voice", "nobody"], "Unknown voice"),
        (["--speed", "9"], "Speed must be"),
        (["--model", "whisper-tiny"], "nothing to transcribe"),
        (["--format", "srt"], "nothing to transcribe"),
        (["--caption-width", "30"], "is for captions"),
        (["--format", "docx"], "Unknown format"),
        (["--ray", "local"], "not the address of a Ray cluster|pip install"),
        (["-o", "m.jsonl"], "it is a file"),
    ],
)
def test_a_bad_setting_stops_the_run_before_any_work(batch, flags, words):
    write("m.jsonl", [{"id": "a", "text": "Hi."}])
    errors = batch("m.jsonl", "-o", "out", *flags, status=2)
    assert errors.count("\n") == 1 and any(each in errors for each in words.split("|")) and not Path("out").exists()


def test_ray_that_is_missing_or_out_of_reach(batch, monkeypatch):
    write("m.jsonl", [{"id": "a", "text": "Hi."}])
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        command = "m.jsonl", "-o", "out", "-m", PIPER, "--ray", f"127.0.0.1:{closed.getsockname()[1]}"
        patch.setitem(sys.modules, "ray", None)
        assert 'pip install ".[ray]"' in batch(*command, status=2)
        patch.setattr("corevoice.batch.cluster.require", lambda *_: None)
        assert "Cannot reach Ray" in batch(*command, status=1) and report("out") == ["pending"]


def test_progress_of_version_1_is_read_and_a_newer_one_left_alone(batch):
    shutil.copytree(HERE / "progress-1", "kept")
    command = "kept/rows.csv", "-o", "kept", "-m", "whisper-tiny", "--precision", "fp32", "--format", "text"
    record = Path("kept/.corevoice/batch.jsonl")
    record.write_bytes(record.read_bytes() + b'[]\n{"name": "cut o')
    assert "1 damaged" in batch(*command) and report("kept") == ["unchanged"]
    assert not record.exists() and "1 unchanged" in batch(*command)
    record = Path("kept/.corevoice/progress.jsonl")
    record.write_text('{"version": 3}\n')
    assert "progress format 3" in batch(*command, status=2) and record.read_text() == '{"version": 3}\n'


@pytest.mark.parametrize(("message", "is_kept"), [("No speech was found.", False), ("Checked by Ana.", True)])
def test_a_report_of_version_1_is_replaced_unless_it_was_edited(batch, message, is_kept):
    shutil.copytree(HERE / "progress-1", "kept")
    earlier = f"\ufeffline,id,status,output,seconds,text,message\r\n2,quiet,done,quiet.txt,0.10,,{message}\r\n".encode()
    Path("kept/report.csv").write_bytes(earlier)
    batch("kept/rows.csv", "-o", "kept", "-m", "whisper-tiny", "--precision", "fp32", "--format", "text")
    assert report("kept") == ["done" if is_kept else "unchanged"]
    assert Path("kept/report-2.csv").exists() == is_kept


def test_the_users_files_are_kept_and_named_until_forced(batch, spoken):
    rows = [{"id": id, "text": text} for id, text in list(TEXTS.items())[:3]]
    write("m.jsonl", rows)
    Path("out").mkdir()
    mine = {Path("out/row00.wav"): b"my take", Path("out/report.csv"): b"my accounts"}
    for path, content in mine.items():
        path.write_bytes(content)
    command = "m.jsonl", "-o", "out", "--model", PIPER, "--processes", 1, "--threads", 1
    errors = batch(*command, status=1)
    assert all(f"Kept {path}" in errors and path.read_bytes() == content for path, content in mine.items())
    assert outputs("out")["row01"] == spoken["row01"] and "2,row01,done" in Path("out/report-2.csv").read_text("utf-8")

    for path in mine:
        path.unlink()
    Path("out/row01.wav").write_bytes(b"edited")
    assert "Kept out/row01.wav" in batch(*command)  # nothing newer was due there, so all is well
    assert report("out") == ["done", "kept", "unchanged"]
    write("m.jsonl", [rows[0], rows[1] | {"text": TEXTS["row09"]}, rows[2]])
    batch(*command, status=1)
    assert outputs("out")["row01"] == b"edited"
    batch(*command, "--force")
    assert report("out") == ["unchanged", "done", "unchanged"] and outputs("out")["row01"] == spoken["row09"]


def test_a_voice_says_that_rows_of_both_kinds_are_to_be_spoken(batch, spoken):
    write("m.jsonl", [{"id": "row01", "text": TEXTS["row01"], "audio": str(SPEECH)}])
    batch("m.jsonl", "-o", "out", "--voice", PIPER, "--threads", 1)
    assert outputs("out") == {"row01": spoken["row01"]}


def test_force_spares_the_manifest_and_the_lexicon(batch):
    Path("out").mkdir()
    Path("out/report.csv").write_text("id,text\na,Hi.\n")
    assert "it is the manifest" in batch("out/../out/report.csv", "-o", "out", "-m", PIPER, "--force", status=2)
    write("m.jsonl", [{"id": "a", "text": "Hi."}])
    Path("out/report.csv").write_text("Bo,boh\n")
    errors = batch("m.jsonl", "-o", "out", "-m", PIPER, "--lexicon", "out/report.csv", "--force", status=2)
    assert "lexicon" in errors and Path("out/report.csv").read_text() == "Bo,boh\n"


def test_a_cut_off_recording_is_written_and_told_of_on_every_run(batch):
    Path("in").mkdir()
    Path("in/cut.flac").write_bytes(SPEECH.read_bytes()[: SPEECH.stat().st_size * 6 // 10])
    for _ in range(2):
        errors = batch("in", "-o", "out", "-m", "whisper-tiny", "--format", "text", "--threads", 1, status=1)
        assert "cut.flac is cut off" in errors and report("out") == ["partial"]
        assert "kitchen" in Path("out/cut.txt").read_text()


def test_a_fault_that_is_not_the_rows_ends_the_run(tmp_path):
    @contextmanager
    def failing(job, tasks, count):
        yield ((task, Outcome(fault="No space left.", blames_row=False)) for task in tasks)

    manifest = tmp_path / "m.jsonl"
    write(manifest, [{"id": id, "text": text} for id, text in TEXTS.items()])
    with pytest.raises(corevoice.Error, match="20 rows failed alike: No space"):
        run_batch(manifest, read_manifest(manifest), {"text": TaskConfig(PIPER, "wav")}, tmp_path / "out", failing)
    assert report(tmp_path / "out") == ["failed"] * 20 + ["pending"] * 4


def test_nothing_is_lost_or_done_twice_after_kills(batch, spoken):
    write("m.jsonl", [{"id": id, "text": text} for id, text in TEXTS.items()])
    arguments = ["m.jsonl", "-o", "out", "-m", PIPER, "--threads", "1", "--processes"]
    with subprocess.Popen([sys.executable, "-m", "corevoice", "batch", *arguments, "2"]) as started:
        driver = psutil.Process(started.pid)
        try:
            wait_until(lambda: times("out") or started.poll() is not None)
            driver.suspend()
            assert "Another run is writing" in batch(*arguments, 1, status=2)
            workers = driver.children()
        finally:
            started.kill()
    wait_until(lambda: all(map(has_ended, workers)))
    before = times("out")
    assert 0 < len(before) < len(TEXTS) and outputs("out").items() <= spoken.items()

    command = [sys.executable, "-m", "corevoice", "batch", *arguments, "1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as again:
        wait_until(lambda: len(times("out")) > len(before) or again.poll() is not None)
        next(child for child in psutil.Process(again.pid).children() if "spawn_main" in str(child.cmdline())).kill()
        summary, errors = again.communicate(timeout=300)
    assert again.returncode == 0 and "A worker died" in errors
    assert (json.loads(summary)["unchanged"], json.loads(summary)["done"]) == (len(before), len(TEXTS) - len(before))
    assert outputs("out") == spoken and before.items() <= times("out").items()
    assert {path.name for path in Path("out").rglob("*") if path.suffix != ".wav"} <= {
        "report.csv", ".corevoice", "progress.jsonl", "lock"
    }  # fmt: skip


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_ray_nodes_without_the_drivers_disk_and_a_worker_killed(tmp_path, spoken):
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if sys.platform != "linux" or os.geteuid() or not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs root on Linux, with unshare and ip, for a network namespace")
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this system allows no namespaces")
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the ray extra")
    data = tmp_path / "data"
    data.mkdir()
    (data / "clip.wav").write_bytes(spoken["row12"])
    rows = [{"id": id, "text": text} for id, text in TEXTS.items()]
    write(data / "m.jsonl", [*rows, {"id": "heard", "audio": "clip.wav"}, {"id": "bad", "audio": "m.jsonl"}])
    arguments = ["m.jsonl", "-o", "out", "-m", PIPER, "-m", "whisper-tiny"]
    done = subprocess.run(
        [*isolated, sys.executable, HERE / "two_nodes.py", data, *arguments],
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 1 and "Killed a worker" in done.stdout, done.stdout + done.stderr
    assert "m.jsonl, line 26: m.jsonl " in done.stderr, done.stderr
    assert report(data / "out") == ["done"] * 25 + ["failed"] and outputs(data / "out") == spoken
    assert "12" in json.loads((data / "out/heard.json").read_text())["text"].replace("twelve", "12")
    record = (data / "out/.corevoice/progress.jsonl").read_text().splitlines()
    assert json.loads(record[0]) == {"version": resume.FORMAT_VERSION} and len(record) == 27  # each file once


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_name_that_the_locale_cannot_write_fails_its_own_row(tmp_path):
    write(tmp_path / "rows.jsonl", [{"id": "Zoë", "text": "Hi."}, {"id": "b", "text": "Zoë."}])
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "corevoice", "batch", "rows.jsonl", "-o", "out", "-m", PIPER]
    assert subprocess.run(command, cwd=tmp_path, env=ascii_only).returncode == 1
    assert report(tmp_path / "out") == ["failed", "done"]
    assert "PYTHONUTF8=1" in report(tmp_path / "out", "message")[0]


def test_captions_are_made_again_at_another_width(batch, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(SPEECH, tmp_path / "in")
    for width in (60, 20):
        batch("in", "-o", "out", "-m", "whisper-tiny", "--format", "srt", "--caption-width", width)
        lines = (tmp_path / "out/speech.srt").read_text().splitlines()
        assert width // 2 < max(len(line) for line in lines if "-->" not in line) <= width


def test_documents_are_read_again_when_their_notes_are_wanted(batch, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.md").write_text("It rained.[^1]\n\n[^1]: It rained for forty days and nights.")
    flags = ["in", "-o", "out", "--processes", "1", "--model", "en_US-ljspeech-medium"]
    batch(*flags)
    without = (tmp_path / "out/a.wav").stat().st_size
    batch(*flags, "--notes", "paragraph")
    assert (tmp_path / "out/a.wav").stat().st_size > 2 * without


def test_a_batch_that_the_last_auto_began_goes_on_in_that_precision(batch):
    flags = ["-o", "out", "--processes", "1", "--model", "kokoro"]
    write("rows.jsonl", [{"id": "a", "text": "One."}])
    batch("rows.jsonl", *flags, "--precision", "acoustic_int16")
    write("rows.jsonl", [{"id": "a", "text": "One."}, {"id": "b", "text": "One."}])
    if corevoice.load("kokoro").precision == "acoustic_int8":
        assert "begun with acoustic_int16" in batch("rows.jsonl", *flags)
    else:  # this CPU gains nothing by integers
        batch("rows.jsonl", *flags, "--precision", "acoustic_int16")
    assert report("out")[0] == "unchanged" and outputs("out")["a"] == outputs("out")["b"]
    assert "2 to do" in batch("rows.jsonl", *flags, "--precision", "acoustic_int8")
