"""Small EPUB books, made in memory."""

import io
import zipfile

CONTAINER = '<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>'
PAGES = {
    "cover.xhtml": '<svg><title>Cover</title><image href="c.jpg"/></svg>',
    "text/été 1.xhtml": '<h1>I</h1><p>First.</p><p id="s">Section.<a id="two"/></p><h1>II</h1><p>Second.</p>',
    "text/a.xhtml": '<link href="../s.css"/><p>Still second.</p><p class="gone">Hidden.</p>',
    "notes.xhtml": "<p>A note.</p>",
    "text/plate.xhtml": '<img src="p.jpg" alt="A plate"/>',
    "text/b.xhtml": "<p>Third.</p>",
}
FIRST = "../text/%C3%A9t%C3%A9%201.xhtml"
NAV = f"""<nav epub:type="landmarks"><ol><li><a href="../text/a.xhtml">Wrong</a></li></ol></nav>
<nav epub:type="toc"><ol><li><a href="../cover.xhtml">Cover</a></li>
<li><a href="{FIRST}">Chapter One</a><ol><li><a href="{FIRST}#s">Section</a></li></ol></li>
<li><span>Part Two</span><ol><li><a href="{FIRST}#two"><i>Two</i></a></li>
<li><a href="../Text/plate.xhtml">Three</a></li></ol></li></ol></nav>"""
NCX = "<ncx><navMap>{}</navMap></ncx>".format(
    "".join(
        f'<navPoint><navLabel><text>{title}</text></navLabel><content src="{href}"/></navPoint>'
        for title, href in [("Chapter One", FIRST), ("Two", f"{FIRST}#two"), ("Three", "../text/plate.xhtml#lost")]
    )
)


def epub(pages=PAGES, contents="nav", replaced=(), prologue=""):
    items = "".join(f'<item id="p{n}" href="{path.replace(" ", "%20")}"/>' for n, path in enumerate(pages))
    items += {"nav": '<item id="n" href="n/nav.xhtml" properties="nav"/>', "ncx": '<item href="n/toc.ncx"/>'}.get(
        contents, ""
    )
    spine = "".join(
        f'<itemref idref="p{n}" linear="{"no" if "notes" in path else "yes"}"/>' for n, path in enumerate(pages)
    )
    package = f"""<package><metadata><dc:title>Tides &amp; Rain</dc:title><dc:creator>A. Harlow</dc:creator>
    <dc:creator opf:role="ill">B. Ink</dc:creator><dc:language>en</dc:language></metadata>
    <manifest>{items}</manifest><spine>{spine}</spine></package>"""
    files = {"mimetype": "application/epub+zip", "META-INF/container.xml": CONTAINER, "OPS/book.opf": package}
    files |= {"OPS/n/nav.xhtml": NAV, "OPS/n/toc.ncx": NCX, "OPS/s.css": "p.gone { display: none }"}
    files |= {f"OPS/{path}": f"{prologue}<html><body>{pages[path]}</body></html>" for path in sorted(pages)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in (files | dict(replaced)).items():
            if content is not None:
                archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED if "/" in path else None)
    return buffer.getvalue()
