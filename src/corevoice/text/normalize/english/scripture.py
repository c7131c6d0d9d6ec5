"""References to the Bible: "2 Cor. vi. 16" and "John 3:5"."""

import re

from corevoice.text.normalize.english.numerals import cardinal, ordinal
from corevoice.text.normalize.english.rules import Context, rule, table
from corevoice.text.words import word_set

SHORT_BOOKS = table(
    """Gen=genesis; Exod=exodus; Lev=leviticus; Num=numbers; Deut=deuteronomy; Josh=joshua; Judg=judges; Sam=samuel;
    Chron=chronicles; Neh=nehemiah; Ps=psalm; Psa=psalm; Prov=proverbs; Eccl=ecclesiastes; Eccles=ecclesiastes;
    Isa=isaiah; Jer=jeremiah; Ezek=ezekiel; Dan=daniel; Zech=zechariah; Matt=matthew; Rom=romans; Cor=corinthians;
    Gal=galatians; Eph=ephesians; Phil=philippians; Col=colossians; Thess=thessalonians; Tim=timothy; Heb=hebrews;
    Pet=peter; Rev=revelation"""
)
BOOKS = frozenset(SHORT_BOOKS.values()) | word_set(
    """ruth kings ezra esther job psalms lamentations hosea joel amos jonah micah habakkuk malachi mark luke john acts
    titus james jude verse surah"""
)
_NUMBERED_BOOKS = r"Sam(?:uel)?|Kings|Chron(?:icles)?|Cor(?:inthians)?|Thess(?:alonians)?|Tim(?:othy)?|Pet(?:er)?|John"
_REFERENCE = r"\.? (?:\d{1,3}:\d|[ivxlc]{1,8}[.,:] ?\d|[ivxlc]{2,8}\.)"


@rule(rf"([123]|I{{1,3}})\.?(?= (?:(?:{_NUMBERED_BOOKS}){_REFERENCE}|Corinthians|Thessalonians|(?:Cor|Thess|Chron)\.))")
def numbered_book(match: re.Match[str], context: Context) -> str | None:
    return ordinal(int(match[1]) if match[1].isdigit() else len(match[1]))


@rule(rf"([A-Z][a-z]{{1,5}})(?={_REFERENCE})\.?")
def short_book(match: re.Match[str], context: Context) -> str | None:
    return SHORT_BOOKS.get(match[1])


@rule(r"(\d{1,3}):([1-9]\d{0,2})(?![\d:]| ?[AaPp]\.?[Mm]\b)")
def chapter_and_verse(match: re.Match[str], context: Context) -> str | None:
    book = context.previous()
    if book.lower() not in BOOKS or book in ("job", "mark"):
        return None
    return f"{cardinal(int(match[1]), context.british)} {cardinal(int(match[2]), context.british)}"
