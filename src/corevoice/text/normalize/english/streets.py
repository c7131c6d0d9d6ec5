"""Postal addresses: house numbers, compass points, kinds of street, states and ZIP codes."""

import re

from corevoice.text.normalize.english.numerals import digits, in_pairs
from corevoice.text.normalize.english.rules import FUNCTION_WORDS, Context, rule, table
from corevoice.text.words import word_set

COMPASS = table("N=north; S=south; E=east; W=west")
# Those that are read in full only in an address. "St", "Dr", "Rd" and the like are among the abbreviations.
SHORT_KINDS = table(
    """Ave=avenue; Av=avenue; Ct=court; Pl=place; Sq=square; Ter=terrace; Terr=terrace; Cir=circle; Cres=crescent;
    Trl=trail; Expy=expressway; Fwy=freeway; Tpke=turnpike; Plz=plaza; Aly=alley; Gdns=gardens"""
)
_OTHER_KINDS = "St Street Rd Road Dr Drive Blvd Boulevard Ln Lane Way Hwy Highway Pkwy Parkway Broadway Row"
_KINDS = [*SHORT_KINDS, *map(str.title, SHORT_KINDS.values()), *_OTHER_KINDS.split()]
_KIND = rf"(?:{'|'.join(_KINDS)}|(?i:st|ave|rd|blvd|hwy))\b"
_POINT = r"(?:[NS]\.?[EW]|[NSEW])\b\.?"
_ORDINAL = r"\d{1,3}(?i:st|nd|rd|th)\b"
_NAME = rf"(?:(?:[A-Z][A-Za-z']{{0,24}}+|{_ORDINAL}) ){{1,4}}"
_BEFORE_A_STREET = FUNCTION_WORDS | word_set("take follow visit cross near onto along down from")

STATES = table(
    """AL=alabama; AK=alaska; AZ=arizona; AR=arkansas; CA=california; CO=colorado; CT=connecticut; DE=delaware;
    FL=florida; GA=georgia; HI=hawaii; ID=idaho; IL=illinois; IN=indiana; IA=iowa; KS=kansas; KY=kentucky; LA=louisiana;
    ME=maine; MD=maryland; MA=massachusetts; MI=michigan; MN=minnesota; MS=mississippi; MO=missouri; MT=montana;
    NE=nebraska; NV=nevada; NH=new hampshire; NJ=new jersey; NM=new mexico; NY=new york; NC=north carolina;
    ND=north dakota; OH=ohio; OK=oklahoma; OR=oregon; PA=pennsylvania; RI=rhode island; SC=south carolina;
    SD=south dakota; TN=tennessee; TX=texas; UT=utah; VT=vermont; VA=virginia; WA=washington; WV=west virginia;
    WI=wisconsin; WY=wyoming; DC=DC"""
)
_OLDER_STATES = table(
    """Ariz=AZ; Calif=CA; Colo=CO; Conn=CT; Fla=FL; Ga=GA; Ky=KY; Md=MD; Mass=MA; Mich=MI; Minn=MN; Neb=NE; Nev=NV;
    Okla=OK; Tenn=TN; Va=VA; Vt=VT; Wis=WI; Wyo=WY"""
)
# These could also end a sentence as words: "Yes, Pa."
_OLDER_STATES_LIKE_WORDS = table(
    "Ala=AL; Ark=AR; Cal=CA; Del=DE; Ill=IL; Ind=IN; Kan=KS; La=LA; Miss=MS; Mo=MO; Ore=OR; Pa=PA; Tex=TX; Wash=WA"
)
OLDER_STATES = _OLDER_STATES | _OLDER_STATES_LIKE_WORDS


@rule(rf"([1-9]\d{{0,4}})(?:-?([A-Ha-h]))?(?=,? (?:(?:{_POINT} )?{_NAME}{_KIND}|{_POINT} {_ORDINAL}))")
def house_number(match: re.Match[str], context: Context) -> str | None:
    value = int(match[1])
    if not match[2] and context.text[match.end()] == "," and context.previous().lower() not in ("at", "number", ""):
        return None  # the end of a clause
    words = digits(match[1]) if value > 9999 and value % 1000 else in_pairs(value, context.british)
    return f"{words} {(match[2] or '').upper()}"


@rule(_POINT)
def direction(match: re.Match[str], context: Context) -> str | None:
    """The "N" of "708 N 1st St" and the "NW" of "K Street NW", but not the initial in "Harry S Truman Drive"."""
    rest, letters = context.text[match.end() : match.end() + 80], match[0].replace(".", "")
    if re.match(rf"\w|[-'&]| {_KIND}(?! {_KIND})", rest):  # "N Street"
        return None
    if context.index - context.number_end in (1, 2) and context.behind(2).strip(", ").isdigit():
        is_direction = bool(re.match(rf" (?:{_ORDINAL}|[A-Z][a-z])", rest))
    elif re.search(rf"\w {_KIND}\.?,? \Z", context.behind(16)):
        is_direction = len(letters) == 2 or (not re.match(r" [A-Z]", rest) and _has_house_number(context))
    else:
        previous = context.previous()
        is_initial = previous[:1].isupper() and previous.lower() not in _BEFORE_A_STREET
        is_direction = not is_initial and bool(re.match(rf" {_NAME}{_KIND}", rest))
    return "".join(COMPASS[letter] for letter in letters) if is_direction else None


@rule(r"([A-Z][a-z]{1,3})\b(?!')\.?")
def kind_of_street(match: re.Match[str], context: Context) -> str | None:
    previous = context.previous()
    is_named = context.after_name() and previous.lower() not in FUNCTION_WORDS
    is_numbered = re.search(rf"{_ORDINAL} \Z", context.behind(6))
    if _has_house_number(context) or is_numbered or (is_named and match[1] == "Ave"):
        return SHORT_KINDS[match[1]]
    return None


def _has_house_number(context: Context) -> bool:
    return bool(re.search(rf"\d[A-H]?,? (?:{_POINT} )?{_NAME}(?:{_KIND}\.?,? )?\Z", context.behind(60)))


def is_in_street_name(context: Context) -> bool:
    """Whether "St" or "Dr" here ends a street's name, whatever follows it."""
    return bool(
        re.search(
            rf"{_ORDINAL} \Z|\d[A-H]? (?:{_POINT} )?(?!(?:by|to|and|with|of|from|when) )\w+ \Z", context.behind(32)
        )
    )


@rule(r"([A-Z]{2}),? (\d{5})(?:-(\d{4}))?(?![\w%]|[.,-]\d)")
def state_and_zip_code(match: re.Match[str], context: Context) -> str | None:
    if not re.search(r"[A-Z][a-z]+,? \Z", context.behind(24)) or (match[1] == "ID" and context.behind(2) != ", "):
        return None
    return f"{STATES[match[1]]} , {digits(match[2])}" + (f" , {digits(match[3])}" if match[3] else "")


@rule(r"([A-Z][a-z]{1,4})\.")
def older_state(match: re.Match[str], context: Context) -> str | None:
    """As in "Concord, Mass."."""
    if not re.search(r"[A-Z][a-z]+, \Z", context.behind(24)):
        return None
    if match[1] in _OLDER_STATES_LIKE_WORDS and not re.match(r"[,;]| [a-z]", context.ahead(match.end(), 2)):
        return None
    return STATES[OLDER_STATES[match[1]]]
