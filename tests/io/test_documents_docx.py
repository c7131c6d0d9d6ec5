import io
import random
import shutil
import subprocess
from itertools import pairwise

import pytest
from typeset import docx, paragraph, run, zipped

from corevoice.batch.manifest import read_folder
from corevoice.errors import InputError
from corevoice.io.documents import ReadingOptions, read_document, read_stream
from corevoice.io.documents.document import Furniture

RAISED = '<w:vertAlign w:val="superscript"/>'


def read(data, **options):
    return read_stream(io.BytesIO(data), "a.docx", options=ReadingOptions(**options))


def spoken(body, **parts):
    return read(docx(body, **parts)).text.split("\n\n")


def style(identifier, name, content=""):
    return f'<w:style w:styleId="{identifier}"><w:name w:val="{name}"/>{content}</w:style>'


def field(kind, instruction=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r><w:r><w:instrText>{instruction}</w:instrText></w:r>'


def item(words, number, depth=0):
    return paragraph(words, properties=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>')


@pytest.mark.parametrize(
    ("heading", "styles"),
    [
        (lambda words: paragraph(words, "berschrift1"), style("berschrift1", "heading 1")),
        (lambda words: paragraph(words, "a"), style("a", "Titre 1")),
        (lambda words: paragraph(words, "b"), style("b", "Mine", '<w:basedOn w:val="a"/>') + style("a", "heading 2")),
        (lambda words: paragraph(words, "a"), style("a", "Mine", '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>')),
        (lambda words: paragraph(words, properties='<w:outlineLvl w:val="1"/>'), ""),
        (lambda words: paragraph(run(words, "<w:b/>")), ""),
    ],
)
def test_headings_of_every_kind_start_chapters(heading, styles):
    body = heading("Storm") + paragraph("It rained.") + heading("Calm") + paragraph("It stopped.")
    chapters = read(docx(body, styles=styles)).chapters
    assert [(chapter.title, chapter.text) for chapter in chapters] == [
        ("Storm", "Storm\n\nIt rained."),
        ("Calm", "Calm\n\nIt stopped."),
    ]


def test_plain_lines_start_chapters():
    body = "".join(map(paragraph, ["Chapter 1", "It rained.", "Chapter 2", "It stopped."]))
    assert [chapter.title for chapter in read(docx(body)).chapters] == ["Chapter 1", "Chapter 2"]


def test_lists_have_the_numbers_that_word_shows():
    levels = [("decimal", "%1."), ("lowerRoman", "%1.%2)"), ("bullet", "o")]
    numbering = '<w:abstractNum w:abstractNumId="0">' + "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{form}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (form, label) in enumerate(levels)
    )
    numbering += """</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/>
    </w:lvlOverride></w:num>"""
    body = (
        item("A", 1)
        + item("B", 1, 1)
        + item("C", 1, 1)
        + item("Dot", 1, 2)
        + item("E", 1)
        + item("F", 2)
        + item("G", 2)
    )
    assert spoken(body, numbering=numbering) == ["1. A", "1.i) B", "1.ii) C", "Dot", "2. E", "7. F", "8. G"]


def test_tables_and_text_boxes():
    row = "<w:tr>" + "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ["Skerry", "", "40 m"]) + "</w:tr>"
    box = f"<w:drawing><w:txbxContent>{paragraph('Mind the step.')}</w:txbxContent></w:drawing>"
    forms = f"<mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"
    body = f"<w:tbl>{row}</w:tbl>" + paragraph(run("She went ") + f"<w:r>{forms}</w:r>" + run("up."))
    assert spoken(body) == ["Skerry, 40 m", "She went up.", "Mind the step."]


def test_notes_are_placed_and_powers_kept():
    marks = ['<w:r><w:footnoteReference w:id="2"/></w:r>', '<w:r><w:endnoteReference w:id="2"/></w:r>']
    body = paragraph(run("It has 10") + run("3", RAISED) + run(" steps") + marks[0] + run(" in all.") + marks[1])
    notes = {
        f"{kind}s": f'<w:{kind} w:id="2">{paragraph(f"<w:r><w:{kind}Ref/></w:r>" + run(f" The {kind}."))}</w:{kind}>'
        for kind in ("footnote", "endnote")
    }
    data = docx(body + paragraph("Next."), **notes)
    assert read(data).text == "It has 10³ steps in all.\n\nNext."
    assert read(data, notes="paragraph").text == "It has 10³ steps in all.\n\nThe footnote.\n\nThe endnote.\n\nNext."


def test_the_contents_field_is_left_out_and_other_fields_give_their_results():
    contents = paragraph(field("begin", r"TOC \o") + field("separate") + run("Storm 1")) + paragraph("Calm 2")
    date = field("begin", "DATE") + field("separate") + run("Monday") + field("end")
    data = docx(paragraph("Inhalt") + contents + paragraph(field("end") + run("It was ") + date + run(".")))
    assert (read(data).text, read(data).left_out) == ("It was Monday.", (Furniture.CONTENTS,))
    assert read(data, keep_all=True).text == "Inhalt\n\nStorm 1\n\nCalm 2\n\nIt was Monday."


def test_typed_contents_are_left_out():
    body = "".join(map(paragraph, ["I. Table of Content", "Page", "Rain 3", "Wind 5", "Sun 9", "It rained."]))
    assert spoken(body) == ["It rained."]


def test_changes_are_accepted_and_comments_and_hidden_text_are_silent():
    changed = f"<w:del><w:r><w:delText>cold</w:delText></w:r></w:del><w:ins>{run('warm')}</w:ins>"
    moved = f"<w:moveFrom>{run(' then')}</w:moveFrom><w:r><w:commentReference/></w:r>"
    hidden = (
        run(" secret", "<w:vanish/>") + run(" too", '<w:rStyle w:val="h"/>') + run(" and ", '<w:vanish w:val="0"/>')
    )
    body = paragraph(run("It was ") + changed + moved + hidden, properties="<w:rPr><w:del/></w:rPr>") + paragraph(
        "dry."
    )
    body += f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('Gone')}</w:tc></w:tr></w:tbl>"
    parts = {"styles": style("h", "h", "<w:rPr><w:vanish/></w:rPr>"), "comments": paragraph("Really?")}
    assert spoken(body, **parts) == ["It was warm and dry."]


def test_a_drop_capital_joins_its_word():
    body = paragraph("T", properties='<w:framePr w:dropCap="drop"/>') + paragraph("he lamp was lit.")
    assert spoken(body) == ["The lamp was lit."]


def test_an_equation_that_is_only_a_picture_is_reported(caplog):
    assert spoken(paragraph(run("So.") + '<w:r><w:object><w:OLEObject ProgID="Equation.3"/></w:object></w:r>')) == [
        "So."
    ]
    assert "Equation Editor" in caplog.text


@pytest.mark.parametrize("seed", range(10))
def test_no_way_of_cutting_a_text_into_runs_changes_it(seed):
    choice = random.Random(seed)
    words = "The keeper, who was cold, lit the café's lamp at 6:05 and didn't sleep."
    cuts = [0, *sorted(choice.sample(range(1, len(words)), 12)), len(words)]
    wrappers = [
        "{}",
        "<w:ins>{}</w:ins>",
        "<w:smartTag>{}</w:smartTag>",
        "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>",
    ]
    runs = [choice.choice(wrappers).format(run(words[start:end])) for start, end in pairwise(cuts)]
    assert spoken(paragraph("".join(runs))) == [words]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (docx(paragraph("Hello."))[:-30], "damaged Word document.*incomplete"),
        (zipped({"word/document.xml": "<a><b>"}), "damaged Word document.*XML"),
        (
            zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY e "ha">]><a><body><p>&e;</p></body></a>'}),
            "XML",
        ),
        (docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "nested too deeply"),
        (docx(" " * 3_000_000), "--max-characters"),
        (docx("<w:p/>" * 100_000), "--max-characters"),
        (docx(paragraph("")), "no text to speak"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "locked with a password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(data, message):
    with pytest.raises(InputError, match=message):
        read_stream(io.BytesIO(data), "a.docx", max_characters=1000)


def test_a_folder_gives_its_documents_without_words_lock_files(tmp_path):
    for name in ("a.docx", "~$a.docx", "b.PDF"):
        (tmp_path / name).touch()
    assert [row.text for row in read_folder(tmp_path, tmp_path / "out")] == ["a.docx", "b.PDF"]


@pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
def test_a_document_that_pandoc_wrote(tmp_path):
    source = (
        "---\ntitle: Lights\nauthor: A. Harlow\nlang: en-GB\n---\n"
        "# Storm\n\nIt rained.[^1]\n\n## Night\n\n3. Oil\n4. Wick"
        "\n\n# Calm\n\nSo $x^2 = \\frac{a+b}{\\sqrt{c}}$ holds.\n\n[^1]: For days."
    )
    subprocess.run(["pandoc", "--toc", "-o", tmp_path / "a.docx"], input=source.encode(), check=True)
    document = read_document(tmp_path / "a.docx", options=ReadingOptions(notes="chapter"))
    assert [(chapter.title, chapter.text.split("\n\n")) for chapter in document.read_chapters] == [
        ("Lights", ["Lights", "A. Harlow"]),
        ("Storm", ["Storm", "It rained.", "Night", "3. Oil", "4. Wick", "For days."]),
        ("Calm", ["Calm", "So x² = (a + b) / √c holds."]),
    ]
    assert (document.metadata.author, document.metadata.language) == ("A. Harlow", "en-GB")
