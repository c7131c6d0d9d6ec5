"""Walks a sentence once, from left to right, trying at each token the rules that could start there."""

import re
import unicodedata
from collections.abc import Iterable

from corevoice.text.aligned_text import INSERT, AlignedText, WordList
from corevoice.text.g2p.scripts import has_greek_word
from corevoice.text.lexicon import UserLexicon, with_ending
from corevoice.text.markup import remove_markup
from corevoice.text.normalize.emoticons import without_emoticons
from corevoice.text.normalize.english import (
    abbreviations,
    addresses,
    capitals,
    codes,
    dates,
    old_money,
    quantities,
    roman,
    scripture,
    streets,
    symbols,
    years,
)
from corevoice.text.normalize.english.note_marks import remove_note_marks
from corevoice.text.normalize.english.rules import Context, Rule, is_word
from corevoice.text.normalize.english.units import CURRENCIES, UNITS
from corevoice.text.words import Word

# A word that is plainly only a word: it has a vowel, no inner capital, and nothing attached that a rule could want.
_ORDINARY = re.compile(
    r"((?=[a-z]*[aeiouy]|[AEIOUY]|[A-Z][a-z]*[aeiouy])[A-Za-z][a-z]++)(?: |(?=[,.!?;:](?:[ \"]|\Z)|\Z))"
)
_ONE_LETTER_WORD = re.compile(r'(?<![^ "])[aI] [a-z]')  # common enough to be spared the rules
_LETTER = "[^\\W\\d_ºª²³¹¼-¾\u2070-\u2189]"
_WORD = re.compile(
    f"{_LETTER}(?:{_LETTER}|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff\u0e31-\u0e4e]|'(?={_LETTER}))*"
)
_HYPHENATED = re.compile(r"[A-Za-z][a-z]{0,24}(?:-[A-Za-z][a-z]{0,24}){1,4}(?![\w'-])")
_IN_ADDRESS = re.compile(r"[\w+&'-]{1,64}+[.@:][\w/\\]")

_ADDRESS_RULES = (addresses.url, addresses.email, addresses.host_or_file, addresses.path)
_FRACTION_RULES = (quantities.fraction_of_unit, quantities.fractional)
# The first with an expansion wins, so the more particular come first.
_NUMBER_RULES = (
    *(codes.hexadecimal, dates.numeric_date, dates.day_joined_to_month, codes.freephone, codes.grouped_digits),
    *(scripture.numbered_book, scripture.chapter_and_verse, years.year_of_an_era, codes.padded_number),
    *(quantities.spaced_thousands, dates.day_then_month, streets.house_number, dates.clock_time, dates.other_time),
    *(
        quantities.multitudes,
        quantities.older_nth,
        quantities.book_size,
        old_money.with_letters,
        old_money.with_stroke,
        dates.short_date,
    ),
    *(dates.month_and_year, years.decade, years.year_range, codes.version, codes.code, quantities.nth, codes.label),
    *(quantities.money_after, quantities.rating, quantities.other_slashes, *_FRACTION_RULES),
    *(quantities.feet_and_inches, quantities.resolution, quantities.scientific, quantities.measurement),
    *(dates.further_day, quantities.plain_number),
)
_MONEY_RULES = (old_money.with_letters, old_money.in_columns, quantities.money, quantities.negative_money)
_MONTH_RULES = (dates.month_then_day, dates.month_joined_to_day, dates.month_joined_to_year)
_ABBREVIATION_RULES = (abbreviations.phrase, abbreviations.saint_or_street, abbreviations.shortened)
_SYMBOL_RULES = symbols.RULES | {
    "/": (quantities.per_unit, addresses.path, symbols.slash),
    "~": (addresses.path, symbols.tilde),
    "&": (abbreviations.older_et_cetera, symbols.operator),
}
_CURRENCY_CODES = {name.rstrip("$") for name in CURRENCIES}
_CALENDAR = dates.MONTH_NAMES | dates.DAY_NAMES
_SHORTEST_DAYS = {day[:2] for day in dates.DAYS} - {"we"}
_SHORT_NAMES = streets.SHORT_KINDS | streets.OLDER_STATES | scripture.SHORT_BOOKS
_NOT_ORDINARY = frozenset(
    (abbreviations.STARTS - {"and"})
    | abbreviations.IN_REFERENCES
    | _CALENDAR.keys()
    | _SHORTEST_DAYS
    | capitals.SPELLED_IN_ANY_CASE
    | roman.IN_LOWER_CASE
    | {name.lower() for name in _SHORT_NAMES}
    | {"ist", "ind", "bce"}
)


def normalised_words(text: str, british: bool = False, lexicon: UserLexicon | None = None) -> list[Word]:
    """The words that a person would say for one sentence."""
    source = AlignedText.of(text)
    if not text.isascii():
        symbols.name_pictures(source)
        remove_note_marks(source)
    remove_markup(source, lexicon)
    return _Normaliser(source, british).words()


def english_words(text: str, british: bool, lexicon: UserLexicon | None) -> list[Word]:
    """As `normalised_words`, for a voice: emoticons are left out."""
    return normalised_words(without_emoticons(text), british, lexicon)


class _Normaliser:
    def __init__(self, source: AlignedText, british: bool) -> None:
        self.text = source.text
        self.output = WordList(source)
        self.context = Context(source.text, british, self.output.words)
        self.open_apostrophes = 0

    def words(self) -> list[Word]:
        text, index = self.text, 0
        while index < len(text):
            word = _ORDINARY.match(text, index)
            if word and word[1].lower() not in _NOT_ORDINARY:
                self.output.add(word[1], index, word.end(1))
                index = word.end()
            elif text[index] == " ":
                index += 1
            elif _ONE_LETTER_WORD.match(text, index) and not self._may_be_a_numeral(index):
                self.output.add(text[index], index, index + 1)
                index += 2
            else:
                self.context.index = index
                index = self._token(index)
        return self.output.words

    def _may_be_a_numeral(self, index: int) -> bool:
        return self.text[index] == "I" and roman.may_follow(self.context.previous())

    def _token(self, index: int) -> int:
        """Normalises what starts at `index` and gives its end."""
        character = self.text[index]
        if character.isalnum() and _IN_ADDRESS.match(self.text, index):
            end = self._try(_ADDRESS_RULES)
            if end:
                return end
        if character in "0123456789":
            return self._try(_NUMBER_RULES, numeric=True)
        word = _WORD.match(self.text, index)
        if word and character.isalpha():
            return self._word(self.text[index : _end_of_word(self.text, word.end())], index)
        if character == ".":
            return self._stop(index)
        if character in CURRENCIES:
            end = self._try(_MONEY_RULES, numeric=True)
        elif character.isnumeric() and character not in _SYMBOL_RULES:
            end = self._try((old_money.with_letters, *_FRACTION_RULES), numeric=True)
        elif character in "(+":
            end = self._try((codes.grouped_digits,), numeric=True) or self._try(_SYMBOL_RULES.get(character, ()))
        else:
            end = self._try(_SYMBOL_RULES.get(character, ()))
        return end or self._sign(character, index)

    def _try(self, rules: Iterable[Rule], numeric: bool = False) -> int:
        """Applies the first rule that has an expansion and gives the end of its match, or else 0."""
        for rule in rules:
            match = rule.pattern.match(self.text, self.context.index)
            expansion = rule.expand(match, self.context) if match else None
            if match and expansion is not None:
                start, end = match.span()
                self._say(expansion, start, end)
                if numeric:
                    self.context.number_end = end
                if match[0][-1] == "." and not self.text[end : end + 4].strip("\"”)' "):
                    self.output.mark(".", end - 1)  # an abbreviation's stop that also ends the sentence
                return end
        return 0

    def _say(self, expansion: str, start: int, end: int) -> None:
        for part in expansion.split():
            stem, apostrophe, ending = part.partition("'")
            if part == ",":
                self.output.mark(",", start)
            elif stem.isupper():
                for letter in stem[:-1]:
                    self.output.add(letter, start, end, spelled=True, joined=True)
                self.output.add(stem[-1] + apostrophe + ending, start, end, spelled=True)
            else:
                self.output.add(part, start, end)

    def _word(self, written: str, index: int) -> int:
        end, lower = index + len(written), written.lower()
        found = 0
        if written in _CURRENCY_CODES:
            found = self._try((quantities.money,), numeric=True)
        if written == "L":
            found = self._try((old_money.with_letters,), numeric=True)
        if not found and lower in dates.MONTH_NAMES:
            found = self._try(_MONTH_RULES, numeric=True)
        if not found:
            found = self._try(self._word_rules(written, lower, end))
        if found:
            return found
        whole = _HYPHENATED.match(self.text, index)
        if whole and is_word(whole[0].lower()):
            written, end = whole[0], whole.end()
            self.output.add(written, index, end)
            return end
        is_symbol = len(written) == 1 and not written.isascii() and not _beside_greek_word(self.text, index)
        expansion = (is_symbol and symbols.greek_letter(written)) or capitals.expansion(written, end, self.context)
        if expansion:
            self._say(expansion, index, end)
        else:
            self.output.add(written if written.isascii() else _letters_only(written), index, end)
        return end

    def _word_rules(self, written: str, lower: str, end: int) -> list[Rule]:
        rules: list[Rule] = []
        following = self.text[end : end + 1]
        if written in streets.STATES:
            rules.append(streets.state_and_zip_code)
        if written in streets.OLDER_STATES:
            rules.append(streets.older_state)
        if written in streets.SHORT_KINDS:
            rules.append(streets.kind_of_street)
        if written in scripture.SHORT_BOOKS:
            rules.append(scripture.short_book)
        if lower in ("a", "b", "c", "ad", "ah", "bc", "ce", "bce") and not (lower == "a" and following == " "):
            rules.append(years.era)
        if written[0] in "IVXLCDM" and written[1:2] in "IVXLCDM'snrt":
            rules += (scripture.numbered_book, roman.with_ordinal_ending, roman.in_capitals)
        if written in roman.IN_LOWER_CASE:
            rules.append(roman.in_lower_case)
        if written in UNITS:
            rules.append(quantities.unit_without_number)
        if following == "-":
            rules.append(capitals.hyphenated_sound)
        if lower in abbreviations.IN_REFERENCES or lower.startswith("th'"):
            rules.append(abbreviations.in_older_prose)
        if lower in _CALENDAR:
            rules.append(dates.short_name)
        if lower in _SHORTEST_DAYS:
            rules.append(dates.shortest_day)
        if written.isupper() and not written.strip("NSEWI"):
            rules += (abbreviations.world_war, streets.direction, abbreviations.compass_point)
        if written == "N":
            rules.append(abbreviations.numero)
        if written == "M":
            rules.append(abbreviations.working_week)
        if lower == "v":
            rules.append(abbreviations.version_prefix)
        if lower == "x":
            rules.append(symbols.times)
        if lower in abbreviations.STARTS and not (lower in ("a", "i") and following == " "):
            rules += _ABBREVIATION_RULES
        if len(written) <= 2 and following in (".", "&"):
            rules.append(abbreviations.initials)
        return rules

    def _stop(self, index: int) -> int:
        following = self.text[index + 1 : index + 2]
        if following.isalnum() and not self.context.behind().isalnum():
            rules = (addresses.path, quantities.measurement, quantities.plain_number)
            end = self._try(rules, numeric=following.isdigit())
            if end:
                return end
        if following.isdigit() and self.context.behind().isalnum():
            self._say("point", index, index + 1)
        elif not self._only_shortens(index):
            self.output.mark(".", index)
        return index + 1

    def _only_shortens(self, index: int) -> bool:
        """Whether this stop ends an abbreviation and not the sentence, as in "per cent. of" and "Hist., 4"."""
        rest, last = self.text[index + 1 : index + 3], self.context.previous()
        if not self.context.behind().isalpha():
            return False
        if rest[:1] in (",", ";"):
            return True
        goes_on = rest[:1] == " " and rest[1:].islower()
        return goes_on and (last == "cent" or len(last) == 1 or not is_word(last.lower()))

    def _sign(self, character: str, index: int) -> int:
        before, after = self.context.behind(), self.text[index + 1 : index + 2]
        words = self.output.words
        if character == INSERT:
            self.output.insert(index, lambda respelling: normalised_words(respelling, self.context.british))
        elif self.text.startswith("(s)", index) and before.islower() and words:
            words[-1].text += "s"
            words[-1].end = self.output.source.ends[index + 2]
            return index + 3
        elif character == "'":
            return self._apostrophe(index)
        elif character in "-–":
            if words and before not in (" ", "") and (after.isalnum() or after == INSERT):
                words[-1].joined = not words[-1].after
            elif (before == " ") == (after in (" ", "")) or after == '"':
                self.output.mark("—", index)
        elif symbols.symbol_name(character):
            self._say(symbols.symbol_name(character), index, index + 1)
        else:
            self.output.mark(character, index)
        return index + 1

    def _apostrophe(self, index: int) -> int:
        """Tells single quotation marks from the apostrophes of "'90s", "'em" and "the girls' coats"."""
        before, words = self.context.behind(), self.output.words
        following = self.context.word_at(index + 1) if self.text[index + 1 : index + 2].isalpha() else ""
        if following == "s" and words and before not in ' ("':  # after an abbreviation or a sign
            last = words[-1]
            if last.phonemes:
                last.phonemes = with_ending(last.phonemes, "s")
            if last.text and "'" not in last.text:
                last.text += "'s"
            last.end = self.output.source.ends[index + 1]
            return index + 2
        if before in ' ("“—[':
            elided = following.lower() in ("em", "tis", "twas", "til", "cause", "n", "bout")
            if not elided and not re.match(r"\d\d(?!\d|')", self.text[index + 1 : index + 4]):
                self.open_apostrophes += 1
                self.output.mark("“", index)
        elif not before.isalnum() or self.open_apostrophes:
            self.open_apostrophes = max(self.open_apostrophes - 1, 0)
            self.output.mark("”", index)
        return index + 1


def _end_of_word(text: str, end: int) -> int:
    """Carries a word on over the vowel signs and joiners that the pattern for words does not list."""
    while end < len(text) and text[end - 1] > "\u036f":
        if unicodedata.category(text[end])[0] != "M" and text[end] not in "\u200c\u200d":
            break
        rest = _WORD.match(text, end + 1)
        end = rest.end() if rest else end + 1
    return end


def _beside_greek_word(text: str, index: int) -> bool:
    """Then a lone letter is a Greek word too, as the article in "η θάλασσα" is."""
    return has_greek_word(text[max(index - 3, 0) : index]) or has_greek_word(text[index + 2 : index + 4])


def _letters_only(written: str) -> str:
    """Drops stray accents from a Latin word. Other scripts need their marks."""
    if not unicodedata.name(written[0], "").startswith("LATIN"):
        return written
    return "".join(character for character in written if character.isalpha() or character == "'")
