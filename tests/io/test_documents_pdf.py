import io
import os
import random
import shutil
import subprocess
import threading

import pytest
from typeset import lines, pdf, picture, text, wrapped

from corevoice.audio.covers import Cover
from corevoice.errors import InputError
from corevoice.io.documents import ReadingOptions, read_document, read_stream
from corevoice.io.documents.document import Furniture

WORDS = "the keeper of light climbed slowly over wet stones while her brother watched a grey harbour and wind rose"


def read(data, **options):
    return read_stream(io.BytesIO(data), "a.pdf", options=ReadingOptions(**options))


def spoken(data, **options):
    return read(data, **options).text.split("\n\n")


def prose(seed, count, shortest=25, longest=70):
    choice = random.Random(seed)
    paragraphs = [choice.choices(WORDS.split(), k=choice.randint(shortest, longest)) for _ in range(count)]
    return [" ".join(words).capitalize() + "." for words in paragraphs]


def flowed(paragraphs, columns, rows=40):
    """The pages, each as a list of columns, each as a list of its lines."""
    pitch = 520 // columns
    every = wrapped(paragraphs, (pitch - 18) // 6)
    cut = ["\n".join(every[start : start + rows]) for start in range(0, len(every), rows)]
    drawn = [lines(40 + pitch * (index % columns), 120, column) for index, column in enumerate(cut)]
    return [drawn[start : start + columns] for start in range(0, len(drawn), columns)]


def page_of(paragraphs, y=160):
    return lines(60, y, "\n".join(wrapped(paragraphs, 78)))


@pytest.mark.parametrize("drawing", ["by column", "by row", "right column first"])
@pytest.mark.parametrize(("seed", "columns"), [(1, 1), (2, 2), (3, 3), (4, 2), (5, 3)])
def test_any_flow_of_columns_gives_back_its_paragraphs(seed, columns, drawing):
    paragraphs = prose(seed, 36)
    pages = []
    for number, page in enumerate(flowed(paragraphs, columns), 1):
        drawn = [(row, index, line) for index, column in enumerate(page) for row, line in enumerate(column)]
        keys = {"by column": lambda at: at[1], "by row": lambda at: at[0], "right column first": lambda at: -at[1]}
        head = text(130, 80, "Lights of the Northern Coast", 18) if number == 1 else text(40, 50, "Harlow: Lights", 8)
        pages.append([head, *(line for _, _, line in sorted(drawn, key=keys[drawing])), text(295, 760, str(number))])
    document = read(pdf(*pages))
    assert document.text.split("\n\n") == ["Lights of the Northern Coast", *paragraphs]
    assert set(document.left_out) == {Furniture.RUNNING_HEADS, Furniture.PAGE_NUMBERS}
    assert document.metadata.title == "Lights of the Northern Coast"
    assert "Harlow: Lights" in spoken(pdf(*pages), keep_all=True)


BEFORE = """  The keeper climbed the stair at dusk
and lit the lamp, as she had done on
every night since the winter when her"""
AFTER = "brother sailed for the northern banks\nand did not come back to the harbour\nwith the others."
WHOLE = " ".join(f"{BEFORE} {AFTER}".split())


def test_a_caption_follows_the_paragraph_that_its_figure_interrupts():
    figure = [picture(320, 90, 220, 100), text(340, 120, "Depth", 7), text(400, 170, "High water", 7)]
    caption = text(320, 210, "Figure 1: The tide.", 9)
    document = read(pdf([*lines(40, 100, "\n" * 10 + BEFORE), *figure, caption, *lines(320, 240, AFTER)]))
    assert document.text.split("\n\n") == [WHOLE, "Figure 1: The tide."]
    assert document.left_out == (Furniture.FIGURES,)


def test_a_table_just_above_a_figure_is_not_taken_for_its_labels():
    table = [text(60, 100, "Table 1: Heights."), text(60, 116, "Skerry", 7), text(200, 116, "40", 7)]
    figure = [picture(60, 130, 200, 100), text(90, 160, "Depth", 7), text(60, 245, "Figure 1: The tide.")]
    read_first = spoken(pdf([*table, *figure, *page_of(prose(1, 3), 300)]))[:3]
    assert read_first == ["Table 1: Heights.", "Skerry, 40", "Figure 1: The tide."]


@pytest.mark.parametrize(("words", "is_read"), [("High water", False), ("Rest well.", True)])
def test_a_drawing_with_no_caption_is_read_only_if_it_has_a_sentence(words, is_read):
    arrows = [f"{60 + 10 * index} 600 m {160 + 10 * index} 700 l S\n" for index in range(8)]
    page = [*arrows, text(90, 140, "Tide", 7), text(90, 170, words, 7), *page_of(prose(1, 3), 300)]
    assert (words in spoken(pdf(page))) == is_read


def test_figures_that_the_font_raises_are_marks():
    body = lines(40, 600, "She lit the lamp at dusk.¹ It shone on the sea all night.")
    data = pdf([*body, text(40, 700, "¹So says the log.", 8)])
    assert spoken(data) == ["She lit the lamp at dusk. It shone on the sea all night."]
    assert spoken(data, notes="paragraph")[1:] == ["So says the log."]


def test_a_footnote_leaves_its_paragraph_whole_and_a_power_stays():
    first = lines(40, 600, BEFORE.replace("lamp,", "lamp,^2^").replace("at dusk", "of 9 m^2^"))
    note = lines(40, 680, "^2^ It burnt whale oil until the year\nin which the company brought in", 8)
    rest = lines(40, 680, "paraffin from the works at Bathgate.", 8)
    data = pdf([*first, *note], [*lines(40, 100, AFTER), *rest])
    whole = WHOLE.replace("at dusk", "of 9 m²")
    assert spoken(data) == [whole]
    assert spoken(data, notes="paragraph") == [
        whole,
        "It burnt whale oil until the year in which the company brought in paraffin from the works at Bathgate.",
    ]


def test_endnotes_and_raised_endings():
    body = lines(40, 100, "She lit the lamp on the 19^th^ night.^1^ It shone for 10^3^ hours.")
    notes = [text(40, 100, "Notes", 16), text(40, 140, "1. So says the log of the lighthouse.")]
    sentence = "She lit the lamp on the 19th night. It shone for 10³ hours."
    assert spoken(pdf(body, notes)) == [sentence]
    assert spoken(pdf(body, notes), notes="paragraph")[:2] == [sentence, "So says the log of the lighthouse."]


def test_hyphens_ligatures_and_accents():
    encoding = "<</BaseEncoding/WinAnsiEncoding/Differences[1/fi]>>"
    written = (
        "The \x01rst of them was a clear exam-\nple of what was then a very well-\nknown result that we owe to Godel."
    )
    data = pdf([*lines(40, 100, written), text(40 + 6 * 29, 124, "¨")], encoding=encoding)
    assert spoken(data) == [
        "The first of them was a clear example of what was then a very well-known result that we owe to Gödel."
    ]


def test_a_drop_capital_joins_its_word():
    written = "    he keeper climbed the stair at dusk\n    and lit the lamp, as she had always\ndone before."
    data = pdf([*lines(40, 100, written), text(40, 112, "T", 32)])
    assert spoken(data) == ["The keeper climbed the stair at dusk and lit the lamp, as she had always done before."]


def test_a_paragraph_that_every_page_repeats_is_no_running_head():
    [refrain] = prose(8, 1, 30, 30)
    pages = [[text(60, 40, "The Keeper", 9), *page_of([refrain], 80)] for _ in range(5)]
    assert spoken(pdf(*pages)) == [refrain] * 5


def test_line_numbers_and_stamps_are_left_out():
    paragraphs = prose(6, 3)
    body = page_of(paragraphs)
    numbers = [text(30, 160 + 12 * index, str(index + 1), 6) for index in range(len(body))]
    stamps = [
        text(20, 600, "arXiv:2401.00001v1", 16, matrix="0 1 -1 0"),
        text(150, 500, "DRAFT", 90, matrix=".7 .7 -.7 .7"),
    ]
    document = read(pdf([*body, *numbers, *stamps]))
    assert document.text.split("\n\n") == paragraphs
    assert set(document.left_out) == {Furniture.LINE_NUMBERS, Furniture.RUNNING_HEADS}


def test_a_table_is_read_row_by_row_with_its_numbers():
    table = [("1", "Skerry", "40"), ("2", "Bell Rock", "35"), ("3", "Fastnet", "54"), ("4", "Wolf", "41")]
    cells = [text(60 + 120 * at, 400 + 14 * row, cell) for row, own in enumerate(table) for at, cell in enumerate(own)]
    assert spoken(pdf([*page_of(prose(7, 2)), *cells]))[2:] == [", ".join(row) for row in table]


def book(**more):
    titles = ["The Storm", "The Wreck", "The Calm"]
    entries = [text(60, 160 + 14 * at, f"{title} {'. ' * 20} {at + 2}") for at, title in enumerate(titles)]
    pages = [[text(60, 120, "Contents", 18), *entries]]
    for number, title in enumerate(titles, 1):
        pages.append([text(60, 90, f"Chapter {number}", 14), text(60, 120, title, 18), *page_of(prose(number, 3))])
    return read(pdf(*pages, **more))


def test_chapters_come_from_headings_and_the_contents_are_left_out():
    document = book()
    assert [chapter.title for chapter in document.read_chapters] == [
        "Chapter 1: The Storm",
        "Chapter 2: The Wreck",
        "Chapter 3: The Calm",
    ]
    assert document.read_chapters[1].text.split("\n\n") == ["Chapter 2", "The Wreck", *prose(2, 3)]
    assert document.left_out == (Furniture.CONTENTS,)


def test_chapters_come_from_the_outline_at_any_depth():
    document = book(outline=[("Lights", 1, ("Part One", 1, ("The Storm", 1), ("The Wreck", 2)), ("Afterwards", 3))])
    assert [chapter.title for chapter in document.read_chapters] == ["The Storm", "The Wreck", "Afterwards"]
    assert document.read_chapters[1].text.startswith("Chapter 2\n\nThe Wreck")


def test_metadata_and_cover():
    document = read(pdf(lines(40, 100, "Il pleut."), info="/Title(Pluie)/Author(A. Harlow)", catalog="/Lang(fr-FR)"))
    assert (document.metadata.title, document.metadata.author, document.metadata.language) == (
        "Pluie",
        "A. Harlow",
        "fr-FR",
    )
    assert Cover.of(document.cover, "It")[1:] == ("png", 675, 900)


@pytest.mark.parametrize("junk", ["Microsoft Word - x.doc", "paper.dvi", "untitled", "final_v2"])
def test_what_a_program_filled_in_is_ignored(junk):
    page = [text(60, 100, "Lights", 20), *page_of(prose(1, 4))]
    metadata = read(pdf(page, info=f"/Title({junk})/Author(Administrator)", catalog="/Lang(de-DE)")).metadata
    assert (metadata.title, metadata.author, metadata.language) == ("Lights", "", "")


SCAN = [picture(0, 0, 600, 800)]
LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
PRIVATE = "<</Differences[97" + "".join(f"/uni{0xE000 + code:X}" for code in range(26)) + "]>>"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pdf(SCAN, SCAN), "is a scanned PDF.*OCR"),
        (
            pdf(*([*SCAN, text(60, 780, "Downloaded from the library of the harbour", 8)] for _ in range(4))),
            "scanned PDF",
        ),
        (pdf(page_of(prose(1, 3)), encoding=PRIVATE), "fonts do not say which letters"),
        (pdf(page_of(prose(1, 1)), trailer=LOCK), "locked with a password"),
        (pdf(page_of(prose(1, 3)))[:300], "damaged PDF"),
        (pdf([]), "no text to speak"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_scanned_pages_among_others_are_named(caplog):
    assert spoken(pdf(page_of(prose(1, 2)), SCAN, SCAN, page_of(prose(2, 2)), SCAN)) == prose(1, 2) + prose(2, 2)
    assert "pages 2-3, 5" in caplog.text


def test_the_limit_is_on_the_text():
    with pytest.raises(InputError, match="--max-characters"):
        read_stream(io.BytesIO(pdf(page_of(prose(1, 5)))), "a.pdf", max_characters=300)


def test_a_pipe_is_read():
    out, into = os.pipe()

    def write():
        with os.fdopen(into, "wb") as pipe:
            pipe.write(pdf(page_of(prose(1, 2))))

    threading.Thread(target=write).start()
    with os.fdopen(out, "rb") as pipe:
        assert read_stream(pipe, "standard input").text.split("\n\n") == prose(1, 2)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("size", [16, 26])  # pixels; the larger leaves gaps in the lines as wide as a table's
def test_a_page_that_a_browser_printed(tmp_path, size):
    sections = {title: prose(seed, 14) for seed, title in enumerate(["Storm", "Wreck", "Calm"])}
    body = "".join(f"<h2>{title}</h2><p>" + "<p>".join(paragraphs) for title, paragraphs in sections.items())
    style = "main{columns:2;text-align:justify} p{margin:0;text-indent:1.5em} h2+p::first-letter{initial-letter:3}"
    style += f" main{{font-size:{size}px}} h1{{font-size:{2 * size}px}}"
    (tmp_path / "a.html").write_text(
        f"<html lang=en><title>Lights</title><style>{style}</style><h1>Lights</h1><main>{body}"
    )
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}"]
    subprocess.run(
        ["chromium", *options, "--print-to-pdf=a.pdf", "a.html"], cwd=tmp_path, check=True, capture_output=True
    )
    chapters = read_document(tmp_path / "a.pdf").read_chapters
    assert [chapter.title for chapter in chapters] == ["Lights", *sections]
    written = ["Lights"] + [each for title, paragraphs in sections.items() for each in [title, *paragraphs]]
    assert "\n\n".join(chapter.text for chapter in chapters).split("\n\n") == written
