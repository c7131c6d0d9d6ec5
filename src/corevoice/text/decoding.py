"""Bytes of a user's file to text: the ordinary encodings are recognised, and anything else is refused."""

import codecs
import re
import unicodedata
from contextlib import suppress
from itertools import islice

from corevoice._errors import InputError
from corevoice._reporting import log

_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WIDE = [encoding for _, encoding in _MARKS[:4]]
_SAMPLE = 1 << 14  # bytes; enough to tell text from binary data, and one byte order from the other

_SAVE = "Save it as plain text"
_TRANSCRIBE = "Give a text file; to get the words of a recording, transcribe it"
_RECOGNISE = "Take its text out with an OCR program first"
_NAME_ENCODING = "Save it as UTF-8, or name its encoding with --encoding"
# Each signature holds more than letters, so that a text which begins "ID3" or "RIFF" is still a text.
_FORMATS = (
    (rb"\s*%PDF-\d", "a PDF file", "Take its text out first, for example with pdftotext"),
    (rb"(?:\xef\xbb\xbf)?\s*\{\\rtf\d", "an RTF document", _SAVE),
    (rb"%!PS-Adobe", "a PostScript file", _SAVE),
    (rb"\xd0\xcf\x11\xe0", "a Word or other Office document", _SAVE),
    (rb"PK\x03\x04.*?opendocument", "an OpenDocument file", _SAVE),
    (rb"PK\x03\x04.*?word/", "a Word document", _SAVE),
    (rb"PK\x03\x04.*?(?:xl/|ppt/|\[Content_Types\])", "an Office document", _SAVE),
    (rb"PK\x03\x04.*?epub\+zip", "an EPUB book", "Give a plain text file here"),
    (rb"PK\x03\x04|PK\x05\x06", "a zip archive", "Unpack it and give a text file from it"),
    (rb"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a", "a compressed file", "Unpack it first"),
    (rb".{31}\x00.{28}BOOKMOBI", "a Kindle book", "Convert it to EPUB, for example with Calibre"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}\x00|II\*\x00|MM\x00\*|BM.{4}\x00{4}", "an image", _RECOGNISE),
    (rb"RIFF.{4}WEBP|\x00.{3}ftyp(?:hei|avi|mif)", "an image", _RECOGNISE),
    (rb"(?:RIF[FX]|RF64).{4}(?:WAVE|AVI )|FORM.{4}AIF|\x00.{3}ftyp", "a sound or video file", _TRANSCRIBE),
    (rb"ID3[\x02-\x04]|OggS\x00|fLaC[\x00\x80]|\x1a\x45\xdf\xa3", "a sound or video file", _TRANSCRIBE),
    (rb"\xff[\xf1\xf3\xf9\xfb].*?\x00", "a sound or video file", _TRANSCRIBE),
)

# Not counted as controls: tab, line ends, form feed, and the bell, backspace and escape of a terminal's output.
_CONTROL_BYTES = rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]"
_NARROW_WORDS = rb"(?<![A-Za-z])(?:[A-Za-z]{2,12}[ ,\t]){2}[A-Za-z]{2,12}[ .,\r\n]"
_STRAY_BYTES = "[\udc80-\udcff]+"  # as "surrogateescape" leaves them

_CAPITAL, _SMALL = "À-ÖØ-ÞŠŒŽŸ", "ß-öø-ÿšœž"
_LETTER = f"[A-Za-z{_CAPITAL}{_SMALL}]"
# What Western European writing does not do, and text of another encoding does when it is read as Western.
_ODD = "|".join(
    (
        "[\x80-\x9f\ufffd\uf8ff¤¦¨¯¸ƒˆ˜ˇ˘˙˚˛˝ı]",
        f"[a-z{_SMALL[2:]}à][{_CAPITAL}]",
        f"[{_CAPITAL}][A-Z{_CAPITAL}][a-z]{{2}}",
        f"[{_CAPITAL}{_SMALL}]{{4}}",
        f"^[{_CAPITAL}{_SMALL}]{{3}}\\W*$",
        f"^[ÐÞÑÒÕÝ×÷][{_CAPITAL}{_SMALL}]\\W*$|^[ÑÒÕ]$|^Ò[A-Z]|[.,!?][ÓÕ]",
        f"{_LETTER}[‚„†‡‰‹¡¢£¥§©«¬±¶¹³¼½¾¿÷∞≠≤≥∂∑∏π∫Ω√≈∆◊⁄]{_LETTER}",
        f"[a-z][‚„‡¿¡]\\W*$|^[‡³¹][a-z]|{_LETTER}[¹³][{_SMALL}]",
        "[^\x00-\x7f“”‘’„…—–«»•·¡¿]{4}|[º¹³®¢§±¼¾][À-ÿ]|[À-Þ][±´»½¼¾][À-ÿ]|^[À-Þ]{2}\\W*$",
        # Mac Roman's ö, Ä, é, ü, ä, ó and ñ
        "[b-df-hj-np-tv-z]š[b-df-hj-np-tv-z]|€[a-z]{3}|^Ž[cltp]|Ÿ[a-z]|[A-Z]Š[a-z]",
        "i—n\\W*$|[aeiou]–(?:[ao]s?|ana|ol|or[ae]s?)\\W*$",
        "[¡-¬®-¿×÷]{3}(?<!(?:¡¡¡|¿¿¿|···))",
    )
)
_WESTERN_ODD_SHARE = 0.1  # of the words that are not ASCII
_WESTERN_TABLE = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))

# An encoding, and letters of which real text in it holds at least the given share, outside ASCII.
_LEGACY = (
    ("shift_jis", "[ぁ-ヶ]", 0.3),
    ("euc_jp", "[ぁ-ヶ]", 0.3),
    ("euc_kr", "[이다는을의에가하고지니요세]", 0.15),
    ("gbk", "[的一是不了在人有我他这中好天。，]", 0.1),
    ("big5", "[的一是不了在人有我他這中好天。，]", 0.1),
    ("windows-1251", "[оеаинтср]", 0.38),
    ("koi8-r", "[оеаинтср]", 0.38),
    ("cp866", "[оеаинтср]", 0.38),
    ("windows-1253", "[αοιετνάό]", 0.36),
    ("windows-1254", "[ışğ]", 0.45),
    ("windows-1250", "[ąęłżśćěřčůšžőű]", 0.35),
    ("cp850", "[éèàäöüßñçáíóú]", 0.8),
)


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of `data` in NFC, with "\\n" line ends. `encoding` replaces detection, but not a byte order mark."""
    codec = None if encoding is None else text_codec(encoding)
    if encoding is not None and codec is None:
        raise InputError(f"Unknown encoding {encoding!r}. Give a name such as utf-8, windows-1252 or shift_jis.")
    refuse_other_formats(data, name)
    for mark, marked in _MARKS:
        if data.startswith(mark):
            rest = data[len(mark) :]
            return _tidy(_wide(rest, marked, name) if marked in _WIDE else _narrow(rest, name))
    if codec is None:
        wide = _unmarked_wide_encoding(data) if re.search(_CONTROL_BYTES, data[:_SAMPLE]) else None
        return _tidy(_wide(data, wide, name) if wide else _narrow(data, name))
    try:
        return _tidy(data.decode(codec))
    except UnicodeError as error:
        where = f" at byte {error.start:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(f"{name} is not valid {encoding}{where}. Name another encoding, or leave it out.") from None


def text_codec(label: str) -> str | None:
    """Python's codec for the name of an encoding, widened to the superset that Windows saves under that name."""
    label = label.strip().lower().removeprefix("x-")
    label = {"ansi": "cp1252", "windows-31j": "cp932", "windows-874": "cp874"}.get(label, label)
    try:
        codec = codecs.lookup(label).name
        "a".encode(codec)  # fails for codecs such as base64, which are not for text
    except (LookupError, ValueError):
        return None
    wider = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}
    return wider.get(codec, codec)


def refuse_other_formats(data: bytes, name: str) -> None:
    """Raises if `data`, of which the start is enough, has the signature of a format that is not text."""
    for signature, kind, cure in _FORMATS:
        if re.match(signature, data[:_SAMPLE], re.DOTALL):
            raise InputError(f"{name} seems to be {kind}, not text. {cure}.")


def _tidy(text: str) -> str:
    text = re.sub("\x1b\\[[0-9;]*[A-Za-z]|[\ufeff\ud800-\udfff]", "", text)
    # "\r\r\n" is a Windows line end that was converted twice; a form feed beside a line end is no further line.
    text = re.sub("\r\r\n|\r\n?|[\v\x85\u2028]", "\n", text).replace("\u2029", "\n\n")
    text = text.replace("\n\f", "\n").replace("\f\n", "\n").replace("\f", "\n")
    return unicodedata.normalize("NFC", re.sub("[\x00-\x08\x0e-\x1f\x7f-\x9f]", "", text))


def _unmarked_wide_encoding(data: bytes) -> str | None:
    sample = data[:_SAMPLE]
    if re.search(_NARROW_WORDS, sample):
        return None
    scores = {}
    for encoding in _WIDE:
        text = sample.decode(encoding, "replace").removesuffix("\ufffd").rstrip("\x00\x1a")
        # Without a zero byte, a few characters prove nothing.
        if len(text) >= (1 if b"\x00" in sample.rstrip(b"\x00") else 5):
            ordinary = sum(map(_is_ordinary, text)) / len(text)
            if ordinary >= 0.9:
                scores[encoding] = ordinary + sum(character < "\u3100" for character in text) / len(text)
    return max(scores, key=scores.__getitem__, default=None)


def _is_ordinary(character: str) -> bool:
    if character < "\u3100" or "\uff00" < character < "\uffef" or "\U0001f000" <= character < "\U0001fb00":
        return character.isprintable() or character in "\t\n\r\f\xa0\xad\u200c\u200d\u202f\u3000"
    return any(character.encode(common, "ignore") for common in ("gb2312", "shift_jis", "big5", "iso2022_kr"))


def _wide(data: bytes, encoding: str, name: str) -> str:
    if re.search(_NARROW_WORDS, data):
        raise InputError(f"{name} mixes {encoding[:6].upper()} with another encoding. Save all of it as UTF-8.")
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        text = decoder.decode(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is damaged {encoding[:6].upper()} at byte {error.start:,}. Save it again.") from None
    if decoder.getstate()[0].strip(b"\x00\x1a\r\n"):
        log.warning("%s is cut off inside its last character, which is left out.", name)
    if len(re.findall("[\x00-\x06\x0e-\x19]", text.rstrip("\x00"))) > max(1, len(text) // 100):
        raise _binary(name)
    return text


def _binary(name: str) -> InputError:
    return InputError(f"{name} seems to be binary data, or a mix of encodings, not text. Save it as UTF-8 text.")


def _narrow(data: bytes, name: str) -> str:
    body = data.rstrip(b"\x00\x1a\r\n")
    if len(body) - len(re.sub(_CONTROL_BYTES, b"", body)) > max(1, len(body) // 100) or (
        data[:1] == b"\0" and not body
    ):
        raise _binary(name)
    if re.search(rb"(?:[ -~]\x00){4}", body):  # UTF-16 that was appended to the file
        raise _binary(name)
    if b"\x1b$B" in data:
        with suppress(UnicodeDecodeError):
            return data.decode("iso2022_jp_ext")
    try:
        return _undo_double_encoding(data.decode(), name)
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    if _is_damaged_utf8(data, text):
        return _mend(text, name)
    return _legacy(data, name)


def _undo_double_encoding(text: str, name: str) -> str:
    """Reverses UTF-8 that some program read as Windows-1252 and saved again, if the whole text is like that."""
    if re.search("â€|ï»¿|[a-z][ÃÂ][^\x00-\x7f]|Ã[^\x00-\x7f][a-z]", text):
        with suppress(UnicodeError):
            to_latin1 = {ord(character): byte for byte, character in enumerate(_WESTERN_TABLE)}
            text = text.translate(to_latin1).encode("latin-1").decode()
            log.warning("%s was encoded as UTF-8 twice; the second encoding is undone.", name)
    return text


def _is_damaged_utf8(data: bytes, text: str) -> bool:
    """Whether the valid sequences among the stray bytes of `text` are too many, or too typical, to be chance."""
    without_strays, faults = re.subn(_STRAY_BYTES, "", text)
    valid = len(without_strays) - len(without_strays.encode("ascii", "ignore"))
    if valid >= 5 * faults:
        return True
    if faults == 1 and re.search(rb"(?:[a-z][\xc2\xc3]|\xe2\x80?|\xf0\x9f[\x80-\xbf]?)\Z", data[-3:]):
        return True
    typical = re.search("[ -~\n][\xa0-\xff–-…€]|[\xa0-\xff–-…€][ -~\n]|[\U0001f300-\U0001faff]", text)
    return bool(typical) and (faults <= min(valid, 2) or _odd_share(_strays_as_western(text)) <= _WESTERN_ODD_SHARE)


def _strays_as_western(text: str) -> str:
    return text.translate({0xDC00 + byte: _WESTERN_TABLE[byte] for byte in range(128, 256)})


def _mend(text: str, name: str) -> str:
    """Reads stray bytes as Windows-1252 where that gives a likely word, as after a paste, and else drops them."""

    def mended(stray: re.Match[str]) -> str:
        before, after = text[max(stray.start() - 2, 0) : stray.start()], text[stray.end() : stray.end() + 2]
        western = _strays_as_western(stray[0])
        broken = not after or western[0] in "ÂÃ" or western.startswith(("â€", "ðŸ")) or re.search("€.|â.?$", western)
        foreign = re.search("[\u0250-\u1fff\u3000-\ud7ff]", before[-1:] + after[:1])
        return "" if broken or foreign or re.search(_ODD, f"-{before}{western}{after}-") else western

    first = re.search(_STRAY_BYTES, text)
    line = text.count("\n", 0, first.start() if first else 0) + 1
    log.warning(
        "%s has bytes that are not UTF-8, first on line %d; they are read as Windows-1252 or left out.", name, line
    )
    return re.sub(_STRAY_BYTES, mended, text)


def _odd_share(text: str) -> float:
    tokens = (token[0] for token in re.finditer("[^ \t\r\n\xa0]+", text))
    words = list(islice((token for token in tokens if not token.isascii()), 2000))
    return sum(bool(re.search(_ODD, word)) for word in words) / max(len(words), 1)


def _legacy(data: bytes, name: str) -> str:
    western = codecs.charmap_decode(data, "strict", _WESTERN_TABLE)[0]
    odd = _odd_share(western)
    if odd:
        mac = data.decode("mac_roman")
        if _odd_share(mac) <= odd / 10 and not re.search("[∞≠≤≥∂∑∏π∫Ω√≈∆◊⁄]|[^\x00-\x7f]{5}", mac):
            log.warning("%s is read as Mac Roman. If that is wrong, name its encoding with --encoding.", name)
            return mac
    if odd <= _WESTERN_ODD_SHARE and not _has_eastern_letters(western):
        return western
    likely = _likely_encoding(data[:_SAMPLE])
    if likely is None and (wide := _unmarked_wide_encoding(data)):
        return _wide(data, wide, name)
    hint = f" (it may be {likely})" if likely else ""
    raise InputError(f"{name} is not in UTF-8, UTF-16 or Windows-1252{hint}. {_NAME_ENCODING}.")


def _has_eastern_letters(western: str) -> bool:
    """Central European, Baltic and Turkish letters turn into Western ones, but in company that no language keeps."""
    letters = re.sub(f"[^{_SMALL}]+", "", western[: 8 * _SAMPLE])

    def share(some: str) -> float:
        return sum(map(letters.count, some)) / max(len(letters), 1)

    czech_or_croatian = share("øìèæ") > 0.1 and share("šžý") > 0.1 and share("ðþ") < 0.1
    polish = bool(re.search("[a-z][³¹¿][a-zêó]", western)) and share("êæñœ") > 0.2 and not share("éèà")
    hungarian = share("õû") > 0.04 and share("öü") > 0.04 and share("á") > 0.15 and not share("ãçè")
    turkish = share("ý") > 0.15 and share("þðüç") > 0.1 and share("áíóú") < 0.05
    baltic_or_romanian = share("ðþ") > 0.08 and share("ëûàâîã") > 0.2
    return len(letters) >= 4 and (czech_or_croatian or polish or hungarian or turkish or baltic_or_romanian)


def _likely_encoding(sample: bytes) -> str | None:
    for encoding, common, least in _LEGACY:
        with suppress(UnicodeDecodeError):
            text = codecs.getincrementaldecoder(text_codec(encoding) or encoding)().decode(sample)
            foreign = re.sub("[\x00-\x7f]+", "", text)
            if foreign and len(re.findall(common, foreign)) >= least * len(foreign):
                return encoding
    return None
