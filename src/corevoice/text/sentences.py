"""Cuts text into sentences as it arrives.

Every decision reads a bounded distance ahead and waits if that has not arrived, so the result does not depend on how
the text was cut into fragments.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from corevoice.text.words import word_set

LONGEST_SENTENCE = 1500  # characters; text with no stops is cut here

_SLICE = 4096  # a long fragment is taken in slices, so the buffer stays small
_SHORT_LINE, _LONGEST_TITLE = 30, 60  # columns; prose is seldom wrapped below 40

_SPACED_STOPS = ".!?…‼⁇⁈⁉‽"
_OTHER_STOPS = "。！？｡．।॥؟۔։።፧။។៕།\u037e"
_EVENT = re.compile(f"[{_SPACED_STOPS}{_OTHER_STOPS}\\[\r\n\f\u2028\u2029]")
_STOP = re.compile(f"([{_SPACED_STOPS}{_OTHER_STOPS}]{{1,40}})([\"'”’»›)\\]}}」』）】》〉*_`~]{{0,10}}[“«]?)")
_GAP = re.compile(r"\s{0,400}")
_LEADING = re.compile(r"[\s\ufeff]*")
_LINE_END = re.compile("\r\n?|[\n\u2028]")
_BLANK_LINE = re.compile("(?>\r\n?|\n)\\s*?[\r\n]|[\f\u2029]")
# Matches as much of a link as there is: group 1 starts at its "]", and group 3 is its closing ")".
_LINK = re.compile(
    r"\[(?:[^\[\]\r\n]|(?>\r\n?|\n)(?![\r\n])){0,300}+"
    r"(\](\((?:[^()\]\r\n]|\](?!\()|\([^()\]\s]{0,80}\)?){0,2000}+(\))?)?)?"
)
# Arrows, shapes, dingbats and emoji, with which chat models also mark the items of a list.
PICTURES = "\u2190-\u21ff\u2460-\u2473\u25a0-\u27bf\u2b00-\u2bff\U0001f300-\U0001faff"
_BLOCK = re.compile(
    r"(?P<rule>[-*_=][-*_= ]{2,200}+(?![^\r\n])|```|~~~)|(?P<heading>#{1,6}[ \t])|(?P<row>\|)"
    rf"|(?P<item>[-*+–·][ \t]|[•‣・{PICTURES}]|\*\*(?=[^\W_a-z])|\d\ufe0f)"
    r"|(?P<number>(?:\d{1,3}[.)]|[a-h][.)]|[A-H]\)|\((?:\d{1,2}|[a-h])\))[ \t]|\d{1,2}、)|(?P<quote>>)"
)
_UNFINISHED_BLOCK = re.compile(
    r"(?:[-*_=][-*_= ]{0,202}|#{1,6}|[+–·]|`{1,2}|~{1,2}|(?:\d{1,3}|[a-hA-H])[.)]?|\((?:(?:\d{1,2}|[a-h])\)?)?)\Z"
)
_FIRST_NUMBERS = ("1.", "1)", "1、", "a.", "a)", "A)", "(1", "(a")
_LIST_MARK = re.compile(r"[-*+#•]|\d{1,3}[.)]\s")
_LAST_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963]|\.(?!\.)|(?<=\w)['’])*\Z")
_NEXT_WORD = re.compile(r"[\"'“‘(*_]{0,4}(\w{0,16})")
_AFTER_NAME = re.compile(r"\s[A-Z\d]\w+\s+\Z")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]|(?:[\u0900-\u0963]{1,4}\.)+[\u0900-\u0963]{1,4}")
_CLAUSE_END = re.compile(r"(?s:.*)(?:[,;:،](?=\s)|[—，、；：])")
_WORD_END = re.compile(r"(?s:.*)\S(?=\s)")


# The language is not known here, so an abbreviation that is also a word in some language is not among the first.
_NEVER_LAST = word_set(
    """mr mrs ms mx messrs mme mlle e.g i.e vs cf viz
    sra sras sres srs srta dra dres dña profa excmo excma exmo exma ilmo gral lcdo pdte avda sto mmes mlles mgr
    dott dott.ssa prof.ssa sig.ra sig.na sigg avv egr spett cfr hrn frl z.b d.h bzw bspw bzgl evtl ggf inkl zzgl vgl
    डॉ डा प्रो पं स्व कु मो इं इंजी"""
)
_ABBREVIATIONS = word_set(
    """dr prof st mt ft jr sr rev fr gen col capt lt sgt maj cpl pvt adm cmdr gov sen rep pres hon supt det insp esq
    ave blvd rd ln hwy apt ste sq inc ltd co corp bros dept univ assn govt approx est al ph.d avg misc sig ing
    jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri mon tbsp tsp oz lb lbs
    wm chas thos jno robt saml benj richd edw lieut revd msgr rt
    ud uds vd vds ee uu lic arq tte mons av pza ctra dpto depto cía hnos aprox ej pág págs tfno sta eng cel pça ltda
    boul env apr tél geom cav ecc pag pagg dipl chr jh mio mrd tsd std sek abb aufl hrsg mwst str
    ene abr dic janv févr avr juil déc fev मा ले वै
    रु रू ई पू कि मी ए बी सी डी एफ जी एच आई जे एल एम एन पी आर एस टी यू वी"""
)
_BEFORE_NUMBERS = word_set(
    """rs no nos fig figs vol vols ch chap sec art p pp pg eq ext tel ca c mar op ver v rm pt max min ref
    núm nro cap arts apdo séc artt num tab nr kap abs bd geb gest mär okt dez febr
    lun mié jue vie vier sáb dom mer jeu ven gio sab seg qua नं सं पृ
    refs eqs eqn sect thm alg bk sc pl ll vv fl lat aet exod deut prov ezek matt eph thess heb"""
)
_BEFORE_NUMERALS = word_set("vol vols ch chap bk pt sect sc pl fig pp")  # "Vol. I." is not the pronoun
# A stop inside an amount, a date or an address: what stands before it, and the word after it.
_STOPS_WITHIN = (
    (re.compile(r"(?:£[\d,]+|\d ?[ls]_?)\Z"), re.compile(r"\d{0,2}[¼½¾]?[sd]")),  # £27. 10s. 6d.
    (re.compile(r"\d [NSEW]\Z"), re.compile(r"\d+(?:st|nd|rd|th)|[A-Z][a-z]+")),  # 708 N. 1st St
    (re.compile(r"\b(?:[ivxl]{2,8}|[A-Za-z]\.? [ivx])\Z"), re.compile(r"\d{1,3}")),  # Job xxiv. 2
)
# German writes an ordinal with a full stop: "am 3. Mai", "ihr 80. Geburtstag".
_BEFORE_ORDINALS = word_set(
    """am im vom zum zur beim ins der die das dem den des ein eine einem einen einer eines sein seine seinem seinen
    seiner seines ihr ihre ihrem ihren ihrer ihres mein meine meinem meinen meiner unser unsere unserem
    jede jedem jeden jeder jedes diese diesem diesen dieser dieses"""
)
_AFTER_ORDINALS = word_set(
    """Januar Jänner Februar März Mai Juni Juli Oktober Dezember Mär Okt Dez Jahrhundert Jahrhunderts Jh Geburtstag
    Auflage Kapitel Weltkrieg Bundesliga Platz Klasse Etage Teil"""
)
_SHARED_MONTHS = word_set("April August September November Jan Feb Apr Aug Sep Sept Nov")  # with English
_ELIDED_ARTICLE = re.compile("^(?:l|all|dall|dell)['’]")
_ROMAN = re.compile("[IVXL]{2,}")
_ORDINAL = re.compile(r"(?:\d{1,3}|[IVX]{1,5}|\d\d?\.\d\d?)\Z")
_OPENERS = word_set(
    """A After All Also An And Are As At Be Because Before But By Can Did Do Does Don Each Even Every For From He Her
    Here His How However I If In Is It Its Just Let Many Meanwhile Most My Next No Nobody Not Now On Once One Our Please
    See She So Some Still That The Their Then There These They This Those Today We What When Where Which While Who Why
    With Would Yes Yet You Your
    Aber Auch Dann Die Ich Sie Und Wir Elle Elles Ils Je Mais Nous Vous Pero Por Ele Não Os Questo"""
)
_NO_NOUNS = _OPENERS | word_set("Am Da Das Der Er Es Im")  # these are also surnames
_TIME_FOLLOWERS = word_set(
    """Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May June July August
    September October November December Eastern Central Mountain Pacific"""
)
_UNFINISHED = word_set(
    """a an and as at but by for from her his in into is its my of on or our said than that the their to was were when
    with your de del des di du el en et la le les y"""
)
_DIVISIONS = word_set("chapter part book act scene section appendix prologue epilogue")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str  # exactly as written, without the white space around it
    start: int  # its offset in the joined fragments
    ends_paragraph: bool  # also true for a heading, a list item and the end of the text

    @property
    def is_line(self) -> bool:
        """Whether it is a heading, a list's item or a table's row, rather than the end of a paragraph of prose."""
        has_stop = self.text.rstrip("\"'”’»)」』*_").endswith(tuple(_SPACED_STOPS + _OTHER_STOPS + "—"))
        return self.ends_paragraph and (not has_stop or bool(_LIST_MARK.match(self.text)))


def sentences(fragments: Iterable[str]) -> Iterator[Sentence]:
    splitter = Splitter()
    for fragment in fragments:
        for start in range(0, len(fragment), _SLICE):
            yield from splitter.feed(fragment[start : start + _SLICE])
    yield from splitter.feed("", final=True)


class _NotYetKnown(Exception):
    """The answer depends on text that has not arrived."""


class Splitter:
    """For text that is pushed rather than pulled: `feed` yields each sentence once its end is certain."""

    def __init__(self) -> None:
        self.text = ""  # from the start of the sentence in hand
        self.offset = 0  # of `text` in the whole
        self.scanned = 0  # no sentence ends before this index
        self.final = False
        self.starts_line = True  # whether the sentence in hand does
        self.block = ""  # the kind of Markdown block it is in: a group name of _BLOCK
        self.links: list[tuple[int, int]] = []

    def feed(self, fragment: str, final: bool = False) -> Iterator[Sentence]:
        self.text += fragment
        self.final = final
        try:
            while self._begin():
                cut = self._advance()
                if cut:
                    yield self._take(*cut)
        except _NotYetKnown:
            return

    def _peek(self, index: int) -> str:
        if index >= len(self.text) and not self.final:
            raise _NotYetKnown
        return self.text[index : index + 1]

    def _begin(self) -> bool:
        """Moves to the first character of a sentence and past its list mark. False when no text is left."""
        if self.scanned:
            return True
        rest = self.text[_end(_LEADING, self.text, 0) :]
        gap = self.text[: len(self.text) - len(rest)]
        self.starts_line |= bool(_LINE_END.search(gap))
        self.text, self.offset = rest, self.offset + len(gap)
        if rest and self.starts_line:
            kind, self.scanned = self._block_at(0)
            self.block = kind or self.block
        return bool(rest)

    def _take(self, end: int, ends_paragraph: bool) -> Sentence:
        sentence = Sentence(self.text[:end].rstrip(), self.offset, ends_paragraph)
        self.text, self.offset = self.text[end:], self.offset + end
        self.scanned = 0
        self.starts_line = False
        self.links = []
        if ends_paragraph:
            self.block = ""
        return sentence

    def _advance(self) -> tuple[int, bool] | None:
        """Deals with the next character of interest. Gives (end, ends_paragraph) if the sentence ends there."""
        event = _EVENT.search(self.text, self.scanned, LONGEST_SENTENCE)
        if event is None:
            self.scanned = max(self.scanned, min(len(self.text), LONGEST_SENTENCE))
            gap_end = _end(_GAP, self.text, self.scanned)
            return self._forced_cut() if self._peek(gap_end) else (self.scanned, True)
        self.scanned = index = event.start()
        if event[0] == "[":
            self._pass_link(index)
            return None
        if not event[0].isspace():
            return self._at_stop(index)
        if self._breaks_paragraph(index) or self._stands_alone(index):
            return index, True
        self.scanned = _end(_GAP, self.text, index)
        return None

    def _pass_link(self, index: int) -> None:
        link = _LINK.match(self.text, index)
        assert link
        if link[3]:
            self.links.append(link.span())
            self.scanned = link.end()
            return
        self._peek(link.end())
        if link[1] and link[0][1:6].lower() == "pause":
            self.links.append((index, link.end(1)))
            self.scanned = link.end(1)
        else:
            self.scanned = index + 1

    def _block_at(self, index: int) -> tuple[str, int]:
        if not self.final and _UNFINISHED_BLOCK.match(self.text, index):
            raise _NotYetKnown
        mark = _BLOCK.match(self.text, index)
        return (mark.lastgroup or "", mark.end()) if mark else ("", index)

    def _breaks_paragraph(self, index: int) -> bool:
        """Whether the white space at `index` ends a paragraph, a Markdown block or the text."""
        end = _end(_GAP, self.text, index)
        gap = self.text[index:end]
        line_end = _LINE_END.search(gap)
        if _BLANK_LINE.search(gap) or (line_end and self.block in ("heading", "row", "rule")):
            return True
        following = self._peek(end)
        if not following or not line_end:
            return not following
        kind, _ = self._block_at(end)
        if kind == "number" and self.block not in ("number", "item"):  # "…at the age of\n12. Then…" is prose
            return self.text[end : end + 2] in _FIRST_NUMBERS or self.text[:index].rstrip().endswith(":")
        if kind == "quote" == self.block:
            return False
        return bool(kind) or (self.block in ("number", "item") and line_end.end() == len(gap) and following.isupper())

    def _stands_alone(self, index: int) -> bool:
        """Whether the line that ends at `index` is a heading or the like rather than wrapped prose."""
        line = self.text[:index].rstrip()
        if not self.starts_line or self.block or len(line) > _LONGEST_TITLE or _LINE_END.search(line):
            return False
        words = line.split()
        if self._peek(_end(_GAP, self.text, index)).islower() or line[-1] in ".,;-–—，、" or words[-1] in _UNFINISHED:
            return False
        columns = len(line) + sum(character >= "\u2e80" for character in line)
        in_title_case = line.lower() != line and not any(word.islower() and len(word) > 3 for word in words)
        return columns <= _SHORT_LINE or in_title_case or (words[0].lower() in _DIVISIONS and columns <= 45)

    def _at_stop(self, index: int) -> tuple[int, bool] | None:
        stop = _STOP.match(self.text, index)
        assert stop
        end, following = stop.end(), self._peek(stop.end())
        if stop[2].endswith(("“", "«")) and following.strip():  # these close a quotation in German, else open one
            end -= 1
            following = self.text[end]
        elif following.isspace() and self._peek(end + 1) == "»" and not self._peek(end + 2).isalnum():
            end += 2  # French sets its closing mark apart
            following = self._peek(end)
        if following.strip():
            unspaced = stop[1][-1] in _OTHER_STOPS or (stop[1][-1] in "!?" and "\u3040" <= following <= "\u9fff")
            quoted = bool(stop[2]) and following in "とっ"  # 「…。」と言った
            if unspaced and not quoted and not (stop[1] == "．" and following.isdigit()):
                return end, False
        elif self._breaks_paragraph(end):
            return end, True
        elif self._ends_sentence(index, stop[1], end):
            return end, False
        self.scanned = end
        return None

    def _ends_sentence(self, index: int, stops: str, end: int) -> bool:
        after = _end(_GAP, self.text, end)
        first = self.text[after]
        closed = end > index + len(stops)  # by a quotation mark or a bracket
        if stops[-1] in _OTHER_STOPS:
            return True
        if first in ".,;:" or self.text[max(index - 2, 0) : index] == ". ":  # a spaced ellipsis
            return False
        if first.islower() and (closed or stops[-1] == "…" or stops.endswith("..")):
            return False
        if stops != "." or closed:
            return True
        last = _LAST_WORD.search(self.text, max(index - 24, 0), index)
        assert last
        word = last[0].lower().lstrip("0123456789") if last[0][-1:].isalpha() else last[0]
        word = _ELIDED_ARTICLE.sub("", word)
        if word in _NEVER_LAST and not (word == "ms" and last[0] != "Ms"):
            return False
        if last[0] in ("MM", "Hr", "Sr") and not _AFTER_NAME.search(self.text, max(index - 24, 0), index - 2):
            return False  # not "Bush Sr."
        if word == "dr" and not _AFTER_NAME.search(self.text, max(index - 24, 0), index - 2):  # not "Ocean Dr."
            return False
        if word.endswith("str") and first.isdigit():  # "Goethestr. 5"
            return False
        if word in _BEFORE_NUMBERS and (first.isdigit() or _ROMAN.fullmatch(self._next_word(after))):
            return False
        if _ORDINAL.match(last[0]) and self._is_ordinal(last.start(), after):
            return False
        if self._is_within_a_phrase(word, index, after):
            return False
        if word in ("a.m", "p.m", "etc", "usw", "ecc"):
            upcoming = self._next_word(after)
            return upcoming.istitle() and upcoming not in _TIME_FOLLOWERS
        if last[0] in ("a", "d", "n", "v") and self._next_word(after, initials=True) in ("C", "Chr"):  # "44 a. C."
            return False
        is_initial = len(last[0]) == 1 and last[0].isalpha() and self.text[index - 2 : index - 1] != "°"
        if word in _ABBREVIATIONS or _DOTTED.fullmatch(word) or (is_initial and self._is_initial(index)):
            return self._next_word(after) in _OPENERS
        return not first.islower() or self.text[0].islower()

    def _is_ordinal(self, start: int, after: int) -> bool:
        """Whether the number at `start` is a German ordinal, given the word at `after`."""
        earlier, previous = ["", "", *self.text[max(start - 24, 0) : start].split()][-2:]
        upcoming = self._next_word(after)
        if upcoming in _AFTER_ORDINALS:
            return True
        if upcoming in _SHARED_MONTHS and (previous in ("", "ab", "bis", "seit", "und") or previous[-1] in ",.-–"):
            return True
        if upcoming[:1].isdigit():  # "3. 5. 1990"
            return previous.lower() in _BEFORE_ORDINALS or bool(re.fullmatch(r"\d\d?\.", previous))
        if previous in ("bis", "oder", "und") and _ORDINAL.match(earlier.removesuffix(".")) and earlier[-1] == ".":
            return upcoming not in _NO_NOUNS
        is_adjective = previous.islower() and previous.endswith(("e", "en"))  # "des späten 15. Jahrhunderts"
        if is_adjective and earlier.lower() in _BEFORE_ORDINALS and earlier != "des":
            return upcoming not in _NO_NOUNS
        is_english = previous == "am" and (earlier.endswith("I") or earlier[:1].isdigit())
        return previous.lower().lstrip("(„»") in _BEFORE_ORDINALS and not is_english and upcoming not in _NO_NOUNS

    def _is_within_a_phrase(self, word: str, index: int, after: int) -> bool:
        """True for the first stop in "Vol. I", "Eq. (3)", "340 A. D." and "10s. 6d."."""
        before, first = self.text[max(index - 16, 0) : index], self.text[after]
        if word in _BEFORE_NUMBERS and first == "(":
            return self._peek(after + 1).isdigit()
        if word in _BEFORE_NUMERALS and first in "IVXLCivxlc":
            return not self._next_word(after).strip("IVXLCivxlc")
        if re.search(r"\d [ABC]\Z", before) and before[-1] + first in ("AD", "BC", "CE"):
            return not self._peek(after + 1).isalpha()
        for ending, following in _STOPS_WITHIN:
            if ending.search(before):
                upcoming = self._next_word(after)
                return upcoming not in _OPENERS and bool(following.fullmatch(upcoming))
        return False

    def _is_initial(self, index: int) -> bool:
        """False for the pronoun in "So do I." and the unit in "230 V."."""
        before = self.text[max(index - 24, 0) : index - 1].split()
        if not before:
            return True
        return not before[-1][-1].isdigit() and (self.text[index - 1] != "I" or not before[-1].islower())

    def _next_word(self, index: int, initials: bool = False) -> str:
        word = _NEXT_WORD.match(self.text, index)
        assert word
        return "" if self._peek(word.end()) == "." and len(word[1]) == 1 and not initials else word[1]

    def _forced_cut(self) -> tuple[int, bool]:
        window = self.text[: self.scanned + 1]
        for start, end in self.links:
            window = window[:start] + "x" * (end - start) + window[end:]
        cut = _CLAUSE_END.match(window, LONGEST_SENTENCE // 2, self.scanned) or _WORD_END.match(window)
        return (cut.end() if cut else self.scanned), False


def _end(pattern: re.Pattern[str], text: str, index: int) -> int:
    match = pattern.match(text, index)
    return match.end() if match else index
