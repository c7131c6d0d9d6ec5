"""Pounds, shillings and pence: "£27 10s. 6d.", "5l.", "4½d." and "2/6"."""

import re

from corevoice.text.normalize.english.numerals import cardinal, number
from corevoice.text.normalize.english.rules import Context, rule

_WHOLE = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,4}(?!\d)|\d{1,12}+)"
_FARTHINGS = r"(?:[ -]?(?P<farthings>[¼½¾]|1/[24]|3/4))?"
_FARTHING_NAMES = {"¼": "farthing", "1/4": "farthing", "½": "halfpenny", "1/2": "halfpenny"}
_FARTHING_NAMES |= {"¾": "three farthings", "3/4": "three farthings"}
_GAP = r"(?:,? and |[.,]? ?)"

_OLD_MONEY_WORDS = r"£|\b(?:shillings?|pence|penny|pounds?|guineas?|farthings?|sterling)\b|\d ?s\.,? ?\d\d?\S?d\b"
_PRICE_WORDS = (
    r"(?i)\b(?:costs?|costing|price[ds]?|pay|pays|paid|paying|owe[ds]?|owing|wages?|salary|rents?|sold|sells?|bought"
    r"|buys?|fined|fine of|sum|worth|fares?|fees?|charged?|earn(?:s|ed|ing)?|gave|lent|borrowed|received|apiece"
    r"|money|purse|pocket|postage|tax|debt|bill)\b"
)
_BEFORE_A_DURATION = r"(?i)\b(?:in|took|takes?|lasted|lasts|wait|waited|every|after|within|timeout|delay)(?: \w+)? \Z"
_DECADE_CUE = r"(?i)(?:\b(?:the|his|her|their|my|your|early|mid|late)[ -]|0s,? |0s (?:and|or) |')\Z"


@rule(
    rf"(?:(?P<sign>[£L])\.? ?(?P<pounds>{_WHOLE})|(?P<librae>{_WHOLE}) ?l\b\.?)?"
    rf"(?:{_GAP}(?P<shillings>\d{{1,3}}+) ?s\b\.?)?"
    rf"(?:{_GAP}(?=[\d¼½¾])(?P<pence>\d\d?(?:\.\d\d?)?(?![\d/]))?{_FARTHINGS} ?d\b\.?)?(?![\w'])"
)
def with_letters(match: re.Match[str], context: Context) -> str | None:
    pounds = match["pounds"] or match["librae"]
    parts = [part for part in (pounds, match["shillings"], match["pence"] or match["farthings"]) if part]
    if not parts or context.behind().isalnum():
        return None
    if len(parts) == 1 and not _is_money_alone(match, context):
        return None
    if len(parts) == 2 and pounds and not match["shillings"] and not match[0].endswith("."):  # "£5, 3d prints extra"
        return None
    describes = len(parts) == 1 and context.previous().lower() in ("a", "an")
    return _amount(pounds, match["shillings"], match["pence"], match["farthings"], describes, context)


@rule(rf"£ ?({_WHOLE})([/:. -])(1?\d|0\d|-)\2(1[01]|0?\d|-){_FARTHINGS}(?:d\b\.?)?(?![\w%]|[.,/:-]\d)")
def in_columns(match: re.Match[str], context: Context) -> str | None:
    """As accounts have it: "£2/10/6", "£2.10.6" and "£2/10/-"."""
    return _amount(match[1], match[3].strip("-"), match[4].strip("-"), match["farthings"], False, context)


@rule(rf"([1-9]\d?)/(?:([-–])|(1[01]|\d){_FARTHINGS}(d\b\.?)?)(?![\w/%]|[.,]\d)")
def with_stroke(match: re.Match[str], context: Context) -> str | None:
    """Shillings and pence as "2/6" and "10/-". Without the dash or a "d" they look like a fraction or a date."""
    if not (match[2] or match["farthings"] or match[5]):
        is_fraction_or_score = match[0] in ("1/2", "1/3", "2/3", "1/4", "3/4") or match[3] in ("5", "10")
        is_price = re.search(_PRICE_WORDS, context.behind(30)) and not is_fraction_or_score
        is_other = context.previous().lower() in ("on", "by", "due") or context.word_at(match.end()) in ("of", "the")
        if is_other or not (is_price or re.search(r"\b(?:shilling|pence)", context.nearby())):
            return None
    return _amount(None, match[1], match[3], match["farthings"], False, context)


def _is_money_alone(match: re.Match[str], context: Context) -> bool:
    """On its own, "10s." may be seconds or a decade, "6d." days, "5l." litres and "L500" a model."""
    if match["sign"] == "£":
        return False  # an amount like any other
    around = context.behind(60) + " " + context.text[match.end() : match.end() + 60]
    is_old, is_priced = bool(re.search(_OLD_MONEY_WORDS, around)), bool(re.search(_PRICE_WORDS, around))
    if match["sign"]:
        is_paid = re.search(_PRICE_WORDS + r"(?: of| me| him)? \Z", context.behind(24))
        is_income = re.match(r" (?:a year|per annum)", context.ahead(match.end(), 10))
        return "," in match[0] or is_old or bool(is_paid or is_income)
    if match["farthings"]:
        return True
    following, previous = context.word_at(match.end()), context.previous().lower()
    if match["shillings"] and match["shillings"].endswith("0") and re.search(_DECADE_CUE, context.behind(12)):
        return False
    if not match[0].endswith("."):
        is_dimension = match[0] in ("2d", "3d") and following.islower() and following not in ("a", "each", "per", "for")
        return not is_dimension and following != "of" and (is_old or (is_priced and bool(match["pence"])))
    if match["librae"] and following == "of":
        return False
    if match["pence"] and previous == "the":
        return False  # an ordinal: "on the 2d. of May"
    # No one puts a stop after seconds or litres unless the sentence ends there.
    if context.ahead(match.end(), 4).strip("\"”)' ") or (match["pence"] and context.behind(2) in ("", ", ")):
        return True
    if match["pence"] and previous in ("had", "only", "was"):
        return True
    return is_old or (is_priced and not re.search(_BEFORE_A_DURATION, context.behind(24)))


def _amount(
    pounds: str | None, shillings: str | None, pence: str | None, farthings: str | None, single: bool, context: Context
) -> str:
    said = []
    for count, name in ((pounds, "pound"), (shillings, "shilling")):
        if count and count.strip("0"):
            count = count.lstrip("0")
            said.append(f"{number(count, context.british)} {name}{'' if single or count == '1' else 's'}")
    coppers = _pence(pence or "0", farthings, single)
    if coppers:
        said.append(f"and {coppers}" if said else coppers)
    return " ".join(said) or "no pence"


def _pence(pence: str, farthings: str | None, single: bool) -> str:
    fraction = _FARTHING_NAMES[farthings] if farthings else ""
    if "." in pence:
        return f"{number(pence)} pence {fraction}"
    if not int(pence):
        return f"a {fraction}" if fraction in ("farthing", "halfpenny") and not single else fraction
    coin = "penny" if single or int(pence) == 1 else "pence"
    return f"six{coin} {fraction}" if int(pence) == 6 else f"{cardinal(int(pence))} {coin} {fraction}"
