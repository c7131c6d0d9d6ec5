"""Languages by their codes and English names, as recognisers know them."""

from collections.abc import Sequence

_LIST = """af Afrikaans, am Amharic, ar Arabic, as Assamese, az Azerbaijani, ba Bashkir, be Belarusian, bg Bulgarian,
bn Bengali, bo Tibetan, br Breton, bs Bosnian, ca Catalan, cs Czech, cy Welsh, da Danish, de German, el Greek,
en English, es Spanish, et Estonian, eu Basque, fa Persian, fi Finnish, fil Filipino, fo Faroese, fr French,
gl Galician, gu Gujarati, ha Hausa, haw Hawaiian, he Hebrew, hi Hindi, hr Croatian, ht Haitian, hu Hungarian,
hy Armenian, id Indonesian, is Icelandic, it Italian, ja Japanese, jw Javanese, ka Georgian, kk Kazakh, km Khmer,
kn Kannada, ko Korean, la Latin, lb Luxembourgish, ln Lingala, lo Lao, lt Lithuanian, lv Latvian, mg Malagasy,
mi Maori, mk Macedonian, ml Malayalam, mn Mongolian, mr Marathi, ms Malay, mt Maltese, my Burmese, ne Nepali,
nl Dutch, nn Nynorsk, no Norwegian, oc Occitan, pa Punjabi, pl Polish, ps Pashto, pt Portuguese, ro Romanian,
ru Russian, sa Sanskrit, sd Sindhi, si Sinhala, sk Slovak, sl Slovenian, sn Shona, so Somali, sq Albanian,
sr Serbian, su Sundanese, sv Swedish, sw Swahili, ta Tamil, te Telugu, tg Tajik, th Thai, tk Turkmen, tl Tagalog,
tr Turkish, tt Tatar, uk Ukrainian, ur Urdu, uz Uzbek, vi Vietnamese, yi Yiddish, yo Yoruba, yue Cantonese,
zh Chinese"""

NAMES = dict(map(str.split, _LIST.split(",")))
_CODES = {name.lower(): code for code, name in NAMES.items()} | {"mandarin": "zh", "farsi": "fa", "flemish": "nl"}
_ALSO = {"tl": "fil", "fil": "tl", "jv": "jw", "nb": "no", "iw": "he", "cmn": "zh"}


def language_code(name: object, known: Sequence[str]) -> str | None:
    """The code among `known` for a code, a locale such as en_US.UTF-8, or an English name, in any letter case."""
    given = str(name).strip().lower().replace("_", "-").partition("-")[0]
    code = _CODES.get(given, given)
    return next((option for option in (code, _ALSO.get(code)) if option in known), None)
