"""Refuses a text before any of it is spoken, for what would otherwise stop the work midway."""

import re
from collections import Counter
from collections.abc import Callable

from corevoice.errors import InputError
from corevoice.io.documents import Document
from corevoice.models.tts import Voice
from corevoice.text.chat.narration import narrated
from corevoice.text.excerpts import opening_of
from corevoice.text.g2p import scripts
from corevoice.text.sentences import sentences

# Only an inline directive, or a rare letter or sign, can make the front end refuse a sentence.
_MAY_BE_REFUSED = re.compile(r"[^\x00-\u024f\u2000-\u206f]|\[")
# A text with more foreign letters than a paragraph has, and hardly any others, was given to the wrong voice.
_MOST_FOREIGN_LETTERS = 500
_MOST_FOREIGN_SHARE = 0.9


def check_readable(document: Document) -> None:
    if not document.read_chapters:
        reasons = " and ".join(dict.fromkeys(chapter.left_out for chapter in document.chapters))
        raise InputError(f"All of the document is left out, as {reasons}. Name its --chapters to have them read.")


def check_document(document: Document, voice: Voice, give_way: Callable[[], None] = lambda: None) -> None:
    check_script(document.text, voice)
    for chapter in document.read_chapters:
        check_text(chapter.text, voice, chapter.title, give_way)


def check_text(text: str, voice: Voice, title: str | None = None, give_way: Callable[[], None] = lambda: None) -> None:
    """Raises now, and with its place, what the front end would raise hours into a book.

    A text with a `title`, even an empty one, is a chapter. It may be in any script, as only the whole book is judged.
    """
    if not _MAY_BE_REFUSED.search(text):
        return
    text = narrated(text, voice.language)
    if title is None:
        check_script(text, voice)
    for sentence in sentences([text]):
        try:
            if _MAY_BE_REFUSED.search(sentence.text):
                voice.check(sentence.text)
                give_way()
        except InputError as error:
            if not title and len(sentence.text) >= len(text.strip()):
                raise
            opening = opening_of(sentence.text, 50)
            chapter = f" of {title!r}" if title else ""
            raise InputError(f"{error} It is in the sentence {opening!r}{chapter}.") from error


def check_script(text: str, voice: Voice) -> None:
    """Refuses a long text that is nearly all in scripts which the voice can only approximate."""
    letters: Counter[str] = Counter()  # by script
    commonest: dict[str, str] = {}
    for letter, count in Counter(text).most_common():
        name = scripts.script(letter)
        if name:
            letters[name] += count
            commonest.setdefault(name, letter)
    limit = max(_MOST_FOREIGN_LETTERS, _MOST_FOREIGN_SHARE * letters.total())
    if letters.total() - letters["LATIN"] <= limit:
        return
    foreign = [name for name, letter in commonest.items() if name != "LATIN" and voice.is_foreign(letter * 2)]
    if sum(letters[name] for name in foreign) > limit:
        name = scripts.main_script(text)
        advice = voice.advice_on(name)
        raise InputError(f"The text is in {scripts.title(name)}, which this voice does not read. {advice}")
