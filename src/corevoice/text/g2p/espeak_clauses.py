"""espeak-ng a clause at a time, so that liaison and weak forms survive, with the result shared out to the words."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator

from corevoice.reporting import warn_once
from corevoice.text.aligned_text import leave_out
from corevoice.text.g2p import espeak
from corevoice.text.g2p.number_words import respell_numbers
from corevoice.text.g2p.scripts import unreadable
from corevoice.text.words import Word

Phonemiser = Callable[[str], str]

_LONGEST_CLAUSE = 500  # bytes; espeak-ng cuts a clause itself, even inside a word, at about 700
_LONGEST_WORD = 40  # characters; espeak-ng's buffer for one word's phonemes drops what passes 200 signs
_DRIFT = 12  # how many phonemes a clause may run ahead of or behind its words said one by one
# One phoneme: its stress, its letter, and the marks that belong to it.
_PHONEME = re.compile(r" |[ˈˌ]*([^ ])[ːˑʰʲ\u0300-\u036f.\d-]*")
_VOWELS = frozenset("aeiouyæøœɐɑɒɔəɘɚɛɜɤɨɪɯɵʉʊʌʏᵻAIOQWY")
_OVERLONG = re.compile(rf"\S{{{_LONGEST_WORD}}}(?=\S)")


def phonemiser(voice: str, convert: Phonemiser, ties: bool) -> Phonemiser:
    return functools.partial(_phonemes, voice, convert, ties)


def audible(words: list[Word], say: Phonemiser, language: str) -> list[Word]:
    """Without the signs that espeak-ng has no name for. A word that it is silent on is refused."""
    kept: list[Word] = []
    for word in words:
        if word.phonemes or not word.text or say(word.text):
            kept.append(word)
        elif any(map(str.isalnum, word.text)):
            raise unreadable(word.text, language)
        else:
            skip_sign(word.text, language)
            leave_out(word, kept)
    return kept


def skip_sign(sign: str, language: str) -> None:
    if any(unicodedata.category(character)[0] == "S" for character in sign):
        warn_once(f"A voice for {language} has no name for {sign!r}; it is left out.")


def pronounce_clauses(words: list[Word], say: Phonemiser, within: str = "") -> None:
    """Fills in the phonemes that are empty. Every mark but those of `within` ends a clause."""
    for clause in _clauses(words, within):
        alone = [say(_text(word)) for word in clause]
        written = "".join(_in_clause(word, within) for word in clause)
        shares = share_out(say(written.rstrip(" -")), alone)
        for word, following, share in zip(clause, [*clause[1:], None], shares, strict=True):
            if word.phonemes:  # it was in the clause only for its neighbours' sake
                word.joined = False
            elif word.spelled:  # in a clause "A" is taken for the article; only the last letter of a run is stressed
                word.phonemes = say(_text(word)).replace("ˈ", "ˌ" if word.joined else "ˈ")
            else:
                word.phonemes = share.strip()
                word.joined = following is not None and not following.phonemes and not share.endswith(" ")


def share_out(clause: str, alone: list[str]) -> list[str]:
    """Cuts the phonemes of a clause into a share for each word, given each word's phonemes when said alone.

    A share ends with a space unless espeak-ng ran its word into the next, as in "ɪnðə".
    """
    groups, counts = clause.split(), [phonemes.count(" ") + 1 for phonemes in alone]
    if len(groups) == sum(counts):
        ends = list(itertools.accumulate(counts))
        shares = [" ".join(groups[end - count : end]) + " " for count, end in zip(counts, ends, strict=True)]
        if all(abs(len(share) - 1 - len(own)) <= 2 for share, own in zip(shares, alone, strict=True)):
            return shares
    found = list(_PHONEME.finditer(clause))
    expected = [_letters(phonemes) for phonemes in alone]
    places = _aligned([*itertools.chain(*expected)], _letters(clause))
    offsets = [*(match.start() for match in found), len(clause), len(clause) + 1]
    cuts = [0]
    for end in itertools.accumulate(map(len, expected)):
        cut = offsets[places[end]]
        if 0 < cut < len(clause) and clause[cut] == " ":
            cut += 1
        cuts.append(cut)
    shares = [(clause + " ")[start:end] for start, end in itertools.pairwise(cuts)]
    # A word that the clause swallowed is said as it is alone.
    return [share if share.strip() else own + " " for share, own in zip(shares, alone, strict=True)]


def _letters(phonemes: str) -> list[str]:
    """The letter of each phoneme, with the spaces between words and one after the last."""
    return [match[1] or " " for match in _PHONEME.finditer(phonemes)] + [" "]


def _aligned(expected: list[str], found: list[str]) -> list[int]:
    """For each place in `expected`, the place in `found` that it falls on when the edits between them are fewest."""
    reach = _DRIFT + abs(len(found) - len(expected))
    never = 4 * (len(expected) + len(found)) + 4
    costs = [[2 * column for column in range(len(found) + 1)]]

    def change(row: int, column: int) -> int:
        one, other = expected[row - 1], found[column - 1]
        if one == other:
            return 0
        return 3 if (one in _VOWELS) == (other in _VOWELS) and " " not in (one, other) else never

    for row in range(1, len(expected) + 1):
        above, line = costs[-1], [2 * row] + [never] * len(found)
        for column in range(max(1, row - reach), min(len(found), row + reach) + 1):
            line[column] = min(above[column - 1] + change(row, column), above[column] + 2, line[column - 1] + 2)
        costs.append(line)

    places, column = [0] * len(expected) + [len(found)], len(found)
    for row in range(len(expected), 0, -1):
        while column and costs[row][column] != costs[row - 1][column] + 2:
            column -= 1
            if costs[row][column + 1] == costs[row - 1][column] + change(row, column + 1):
                break
        places[row - 1] = column
    return places


def _phonemes(voice: str, convert: Phonemiser, ties: bool, text: str) -> str:
    found = espeak.phonemise(_OVERLONG.sub(r"\g<0> ", respell_numbers(text, voice)), voice, ties)
    if not found and text.isalpha():  # silent letters on their own, such as the French "ent", are spelled
        found = espeak.phonemise(" ".join(text), voice, ties)
    return convert(" ".join(found))


def _in_clause(word: Word, within: str) -> str:
    """The word as espeak-ng is given it, with the marks of `within` and what joins it to the next."""
    opening = "".join(mark for mark in word.before if mark in within and not word.text.startswith("-"))
    closing = "".join(itertools.takewhile(within.__contains__, word.after))
    joint = "-" if word.joined and not word.after else " "
    return opening + _text(word) + closing + joint


def _text(word: Word) -> str:
    return word.text.upper() if word.spelled else word.text


def _clauses(words: list[Word], within: str) -> Iterator[list[Word]]:
    clause: list[Word] = []
    size = 0
    for word in words:
        length = len(word.text.encode(errors="replace")) + 1
        # The spelling of a word with its own phonemes is context for its neighbours only if it is plain.
        apart = not word.text or (word.phonemes and not (word.text.isascii() and word.text.isalpha()))
        # espeak-ng reads the hyphen of "-5" as a minus only where no mark stands before it.
        loses_minus = word.text.startswith("-") and bool(word.before or (clause and clause[-1].after))
        if clause and (apart or loses_minus or word.before.strip(within) or size + length > _LONGEST_CLAUSE):
            yield clause
            clause, size = [], 0
        if not apart:
            clause.append(word)
            size += length
            if word.after.strip(within) or word.pause is not None:
                yield clause
                clause, size = [], 0
    if clause:
        yield clause
