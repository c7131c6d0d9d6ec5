"""Small PDF files and Word documents, written out with no library."""

import io
import textwrap
import zipfile

_FONTS = {"R": "Courier", "B": "Courier-Bold"}  # every character is 0.6 of the size wide


def text(x, y, words, size=10, font="R", matrix="1 0 0 1"):
    """`y` is from the top of a page of 600 by 800 points. A raised part stands between "^" and "^"."""
    shown = []
    for index, part in enumerate(words.split("^")):
        escaped = part.replace("(", r"\(").replace(")", r"\)")
        own_size, rise = (0.7 * size, 0.4 * size) if index % 2 else (size, 0)
        shown.append(f"/{font} {own_size} Tf {rise} Ts ({escaped}) Tj")
    return f"BT {matrix} {x} {800 - y} Tm {' '.join(shown)} ET\n"


def lines(x, y, written, size=10):
    """A line of the page for each line of `written`, whose leading spaces indent it."""
    shown = []
    for index, line in enumerate(written.split("\n")):
        indent = 0.6 * size * (len(line) - len(line.lstrip()))
        shown.append(text(x + indent, y + 1.2 * size * index, line.strip(), size) if line else "")
    return shown


def wrapped(paragraphs, width):
    return [line for each in paragraphs for line in textwrap.wrap(each, width, initial_indent="  ")]


def picture(x, y, width, height):
    return f"q {width} 0 0 {height} {x} {800 - y - height} cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"


def pdf(*pages, outline=(), info="", catalog="", trailer="", encoding="/WinAnsiEncoding"):
    """A page is a list of what to draw. An entry of `outline` is a title, a page from 0, and the entries below it."""
    fonts = "".join(
        f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding {encoding}>>" for key, name in _FONTS.items()
    )
    objects = {3: f"<<{info}>>"}
    for index, page in enumerate(pages):
        drawn = "".join(page)
        objects[10 + 2 * index] = f"<</Type/Page/Parent 2 0 R/Contents {11 + 2 * index} 0 R>>"
        objects[11 + 2 * index] = f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream"

    def listed(entries):
        first = max(objects) + 1
        objects.update(dict.fromkeys(range(first, first + len(entries))))
        for number, (title, page, *below) in enumerate(entries, first):
            following = f"/Next {number + 1} 0 R" if number + 1 < first + len(entries) else ""
            objects[number] = f"<</Title({title})/Dest[{10 + 2 * page} 0 R/Fit]{following}{listed(below)}>>"
        return f"/First {first} 0 R" if entries else ""

    kids = " ".join(f"{10 + 2 * index} 0 R" for index in range(len(pages)))
    objects[2] = f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>>>"
    objects[1] = f"<</Type/Catalog/Pages 2 0 R/Outlines<<{listed(outline)}>>{catalog}>>"
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in sorted(objects.items()))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Info 3 0 R{trailer}>>\n%%EOF\n".encode("cp1252")


def run(words, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{words}</w:t></w:r>"


def paragraph(content, style="", properties=""):
    """`content` is markup, or else plain words."""
    styled = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{styled}{properties}</w:pPr>{content if '<' in content else run(content)}</w:p>"


def docx(body, **parts):
    """`parts` are the contents of others, such as styles and footnotes."""
    spaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:m="m" xmlns:mc="mc"'
    parts["document"] = f"<w:body>{body}</w:body>"
    return zipped({f"word/{name}.xml": f"<w:{name} {spaces}>{xml}</w:{name}>" for name, xml in parts.items()})


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()
