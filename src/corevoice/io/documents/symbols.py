"""Characters that PDF and Word documents give by a font's own code, or by raising them."""

import re

_POWERS = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_LATIN = "ABCDEFGHIKLMNOPQRSTUWXYZ"
_GREEK = "ΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖ"  # on the same keys of the font Symbol
_SYMBOL = (
    {sign: sign for sign in " !#%&()+,./0123456789:;<=>?[]_{|}"}
    | dict(zip(_LATIN + _LATIN.lower(), _GREEK + _GREEK.lower(), strict=True))
    | dict(
        zip("-*j\xa2\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xbe\xd6\xe5", "−*φ′≤∞←→°±≥×•÷≠≈—√∑", strict=True)
    )
)


def as_power(raised: str) -> str:
    """A whole number in superscript digits, since 10³ is not 103; or nothing if it is something else."""
    return raised.translate(_POWERS) if re.fullmatch(r"[-+−–]?\d{1,4}", raised) else ""


def in_symbol_font(code: int) -> str:
    """Windows adds 0xF000 to its codes. It is empty for a sign that is not spoken."""
    return _SYMBOL.get(chr(code & 0xFF), "")
