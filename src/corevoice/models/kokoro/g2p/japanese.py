"""Japanese: Open JTalk finds the words and their readings, numbers and counters included."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from corevoice import extras
from corevoice.models.kokoro.g2p.loanwords import LATIN, american_accent, latin_words, unlisted_words
from corevoice.text.aligned_text import AlignedText, reworded
from corevoice.text.g2p import scripts
from corevoice.text.g2p.espeak_clauses import skip_sign
from corevoice.text.g2p.foreign import pronounce_foreign
from corevoice.text.g2p.kana import kana_phonemes, open_jtalk_lock
from corevoice.text.normalize.amounts import name_currencies
from corevoice.text.normalize.context import any_of
from corevoice.text.normalize.signs import MEANINGFUL, MINUS, mark_powers, sign_name
from corevoice.text.words import Word

_SCRIPTS = frozenset({"LATIN", "CJK", "HIRAGANA", "KATAKANA"})
_CURRENCIES = {"$": "ドル", "US$": "ドル", "€": "ユーロ", "£": "ポンド", "¥": "円", "₹": "ルピー", "₩": "ウォン"}
_SIGNS = {"+": "プラス", "=": "イコール", "×": "かける", "÷": "わる", "&": "アンド", "@": "アット", "%": "パーセント"}
# Open JTalk works in buffers of a fixed size. A cut falls after hiragana where it can, which is where words end.
_WINDOW = re.compile(r".{1,200}$|.{100,200}(?<=[ぁ-ん ])(?![ぁ-ん])|.{200}")


@dataclass(slots=True)
class _Morpheme:
    start: int
    end: int
    reading: str
    numeral: bool
    known: bool


def load_g2p() -> Callable[[list[Word]], list[Word]]:
    extras.require("Japanese", "ja", "pyopenjtalk", "onnxruntime")
    return _pronounce


def _pronounce(words: list[Word]) -> list[Word]:
    return reworded(pronounce_foreign(words, _SCRIPTS, american_accent), _pronounce_run)


def _pronounce_run(aligned: AlignedText) -> list[Word]:
    _write_out_signs(aligned)
    words: list[Word] = []
    for morpheme in _morphemes(aligned.text):
        text, phonemes = aligned.text[morpheme.start : morpheme.end], kana_phonemes(morpheme.reading)
        if re.search(LATIN, text) and not (phonemes and (morpheme.known or text.isupper() or len(text) == 1)):
            words += latin_words(aligned, morpheme.start, morpheme.end)
        elif phonemes.startswith("ː") and words:
            words[-1].text += text
            words[-1].phonemes += phonemes
            words[-1].end = aligned.ends[morpheme.end - 1]
        elif phonemes.strip("ː"):
            if words and (words[-1].phonemes.endswith("ʔ") or phonemes.startswith("ʔ")):
                words[-1].joined = True
            words.append(aligned.word(morpheme.start, morpheme.end, phonemes))
        elif any(map(scripts.script, text)):
            words += unlisted_words(aligned, morpheme.start, morpheme.end)
        elif any(map(str.isdigit, text)):
            raise scripts.unreadable(text, "Japanese")
        elif text.strip() in ("~", "〜") and words:
            words[-1].after = "—"
        else:
            skip_sign(text, "Japanese")
    return words


def _write_out_signs(aligned: AlignedText) -> None:
    mark_powers(aligned)
    aligned.rewrite(r"(?<=\d) ?\^ ?(−?\d+)", r"の\1乗")
    aligned.normalise_unicode()
    aligned.rewrite("(?<![ぁ-ゖァ-ヺー々\u4e00-\u9fff])ー+", " ")  # with no vowel to lengthen it is a dash
    aligned.rewrite(r"([¼-¾⅐-⅞²³])", lambda match: unicodedata.normalize("NFKC", match[0]))
    aligned.rewrite(r"(\d{4})[/-](\d\d?)[/-](\d\d?)(?!\d)", lambda m: f"{m[1]}年{int(m[2])}月{int(m[3])}日")
    aligned.rewrite(r"(?<![\d/])(\d+)[/⁄](\d+)(?![\d/])", r"\2ぶんの\1")
    aligned.rewrite(r"(?<![\d:])(\d\d?):([0-5]\d)(?::([0-5]\d))?(?![\d:])", _time)
    aligned.rewrite(r"[~〜](?=\D?\d)", "から")
    aligned.rewrite(MINUS, "マイナス")
    currency = any_of(_CURRENCIES)
    aligned.rewrite(rf"({currency}) ?(\d[\d,.]*[万億兆]?)", lambda match: match[2] + _CURRENCIES[match[1]])
    aligned.rewrite(currency, lambda match: _CURRENCIES[match[0]])
    name_currencies(aligned)
    aligned.rewrite(r"(?<![\d.,])(\d[\d.,]*) ?° ?F", r"華氏\1度")
    aligned.rewrite(r" ?°(?: ?C)?", "度")
    aligned.rewrite(any_of(_SIGNS), lambda match: _SIGNS[match[0]])
    aligned.rewrite(MEANINGFUL, lambda match: sign_name(match[0], "ja") or match[0])


def _time(match: re.Match[str]) -> str:
    minutes, seconds = int(match[2]), int(match[3] or 0)
    return f"{int(match[1])}時" + (f"{minutes}分" if minutes else "") + (f"{seconds}秒" if seconds else "")


def _morphemes(text: str) -> Iterator[_Morpheme]:
    """Open JTalk's, with a number's digits joined, and the endings て and た joined to their verb."""
    import pyopenjtalk

    for window in _WINDOW.finditer(text):
        with open_jtalk_lock:
            entries = pyopenjtalk.g2p_mapping(window[0])
        found: list[_Morpheme] = []
        for entry in entries:
            start, end = (window.start() + offset for offset in entry["char_span"])
            numeral = entry["pos_group1"] == "数" or (entry["surface"], entry["pron"]) == ("．", "テン")
            reading = entry["pron"]
            if entry["pos"] == "形容詞":  # Kokoro learnt "iː" for the ending of いい and 新しい
                reading = re.sub("(?<=[イシキ])イ$", "ー", reading)
            ending = entry["surface"] in ("て", "で", "た", "だ") and (
                entry["pos_group1"] == "接続助詞" or entry["ctype"] == "特殊・タ"
            )
            adjoins = bool(found) and found[-1].end == start and bool(kana_phonemes(found[-1].reading))
            if (found and start == end) or (adjoins and (ending or (numeral and found[-1].numeral))):
                found[-1].reading += reading
                found[-1].end = max(found[-1].end, end)
            else:
                found.append(_Morpheme(start, max(end, start + 1), reading, numeral, not entry["is_unknown"]))
        yield from found
