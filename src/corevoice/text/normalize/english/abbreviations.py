"""Abbreviations that are read in full."""

import re

from corevoice.text.normalize.english.numerals import roman_value
from corevoice.text.normalize.english.rules import DETERMINERS, FUNCTION_WORDS, Context, rule, table
from corevoice.text.normalize.english.streets import COMPASS, is_in_street_name
from corevoice.text.words import word_set

# Capitals count, except where the key is in lower case.
_ALWAYS = table(
    """mr=mister; mrs=missus; Ms=miz; Mx=mix; Messrs=messers; Mme=madame; Mlle=mademoiselle; jr=junior; Sgt=sergeant;
    Lt=lieutenant; Capt=captain; Cpl=corporal; Pvt=private; Cmdr=commander; Supt=superintendent; Esq=esquire;
    Prof=professor; Mt=mount; blvd=boulevard; Rd=road; Ln=lane; hwy=highway; Pkwy=parkway; Inc=incorporated;
    ltd=limited; Corp=corporation; Bros=brothers; dept=department; govt=government; Assn=association;
    approx=approximately; etc=et cetera; vs=versus; misc=miscellaneous; avg=average; qty=quantity; appt=appointment;
    tbsp=tablespoon; tsp=teaspoon; hrs=hours; mins=minutes; yrs=years; lbs=pounds; ok=okay; pls=please; thx=thanks;
    intl=international; mgr=manager; acct=account; attn=attention; amt=amount; pkg=package; mph=miles per hour;
    kWh=kilowatt hours; km=kilometers; kg=kilograms; ctrl=control; cmd=command; Esc=escape;
    Lieut=lieutenant; Revd=reverend; Msgr=monsignor; Mdme=madame; Mdlle=mademoiselle"""
)
_WITH_STOP = table(
    """cf=compare; viz=namely; esp=especially; incl=including; excl=excluding; Univ=university; Co=company;
    ave=avenue; Sq=square; Ct=court; Pl=place; natl=national; orig=originally; asst=assistant;
    vol=volume; tel=telephone; prof=professor; vols=volumes; edn=edition; eds=editors; MSS=manuscripts;
    Wm=william; Chas=charles; Thos=thomas; Jno=john; Robt=robert; Saml=samuel; Benj=benjamin; Richd=richard; Edw=edward;
    Bp=bishop; Abp=archbishop; Gt=great; Knt=knight; Mts=mountains; Regt=regiment; Secy=secretary; Assoc=association;
    resp=respectively; Junr=junior"""
)
_BEFORE_NAME = table(
    """Gen=general; Col=colonel; Maj=major; Adm=admiral; Gov=governor; Sen=senator; Rep=representative;
    Pres=president; Rev=reverend; Fr=father; Hon=honorable; Det=detective; Insp=inspector; Ft=fort; Ste=saint;
    Brig=brigadier; Rt=right; Mons=monsieur; Sig=signor; Geo=george; Jas=james; Jos=joseph"""
)
_BEFORE_NUMBER = table(
    """no=number; nos=numbers; fig=figure; figs=figures; vol=volume; vols=volumes; ch=chapter; chap=chapter;
    sec=section; art=article; p=page; pp=pages; pg=page; eq=equation; ext=extension; tel=telephone; ca=circa; c=circa;
    op=opus; ver=version; v=version; rm=room; pt=part; apt=apartment; ste=suite; est=established; ref=reference;
    max=maximum; min=minimum; ep=episode; para=paragraph; rte=route; b=born; d=died; r=reigned; fl=flourished;
    fol=folio; bk=book; sc=scene; sect=section; pl=plate; tom=tome; lib=book; ll=lines; vv=verses; chaps=chapters;
    chs=chapters; eqs=equations; eqn=equation; refs=references; tab=table; thm=theorem; alg=algorithm; lat=latitude;
    aet=aged"""
)
_ONLY_IN_LOWER_CASE = word_set("p c v b d r fl tom lib ll")
_BEFORE_A_YEAR = word_set("b c d r fl")
_BEFORE_NUMERAL_ONE = word_set("vol vols ch chap chaps bk pt tom lib sect sc pl")  # elsewhere "I" is the pronoun
# In a heading's capitals these are still abbreviations, if they have their stop. Others would be initials: "ESP."
_ALSO_IN_CAPITALS = word_set("mr jr prof capt lieut lt sgt mme mlle esq inc ltd bros hon rev gen col maj gov mt vol")
_NUMBERED_WITHOUT_STOP = word_set("fig vol ch pp pg ext tel ver rm apt ste rte")
_PHRASES = table(
    """e.g=for example; i.e=that is; w/o=without; w/=with; b/c=because; c/o=care of; n/a=not applicable; a/c=AC;
    and/or=and or; ph.d=PHD; a.k.a=AKA; et al=et al; tl,dr=TLDR; i/o=IO; y/o=years old; o.k=okay;
    km/h=kilometers per hour; m/s=meters per second; w.r.t=with respect to; et seq=and following;
    et seqq=and following; op. cit=op cit; loc. cit=loc cit"""
)
_KNOWN = {key.lower() for key in _ALWAYS | _WITH_STOP | _BEFORE_NAME | _BEFORE_NUMBER}

# The first letters of everything here, in lower case: other words skip these rules.
STARTS = _KNOWN | word_set("st dr sr e i w b c n a and ph et tl y o s m loc")
IN_REFERENCES = word_set("ed ff inst ult ms ft th")


@rule(
    r"(?i)(e\.g|i\.e|ph\. ?d|a\.k\.a|et al|o\.k|w\.r\.t|et seqq?|op\. cit|loc\. cit)\b\.?"
    r"|(w/o|b/c|c/o|n/a|a/c|and/or|tl;dr|i/o|y/o|km/h|m/s)\b(?!/)|w/(?= |\w\w)"
)
def phrase(match: re.Match[str], context: Context) -> str | None:
    written = (match[1] or match[0]).lower().replace("ph. ", "ph.").replace(";", ",")
    return _PHRASES.get(written)


@rule(r"(St|Dr|Sr|ST|DR|st|dr)\b(?!')\.?")
def saint_or_street(match: re.Match[str], context: Context) -> str | None:
    """Before a name these are titles; after one they are not."""
    title, other = {"st": ("saint", "street"), "dr": ("doctor", "drive"), "sr": ("sister", "senior")}[match[1].lower()]
    previous, following = context.previous(), context.word_at(match.end())
    is_name = following[:1].isupper() and following.lower() not in FUNCTION_WORDS
    is_initial = title != "saint" and re.match(r" (?![NSEW]\.?(?:,|\Z))[A-Z]\.", context.ahead(match.end(), 4))
    name_follows = is_initial or (is_name and (len(following) > 2 or (following.istitle() and len(following) == 2)))
    numbered = is_in_street_name(context)
    named = context.after_name() and previous.lower() not in FUNCTION_WORDS
    if name_follows:
        return other if numbered or (named and title == "saint" and context.previous(2) in ("on", "at")) else title
    if match[1].islower() and not numbered:
        return title if title == "doctor" else None
    ends_name = previous.istitle() and not following.istitle()
    return other if numbered or named or title != "doctor" or ends_name else title


@rule(r"([A-Za-z]{1,6})\b(?!')(\.(?![A-Za-z]))?")
def shortened(match: re.Match[str], context: Context) -> str | None:
    written, dotted, lower = match[1], bool(match[2]), match[1].lower()
    rest, following = context.text[match.end() : match.end() + 12], context.word_at(match.end())
    if lower in _BEFORE_NUMBER and _number_follows(lower, rest) and not context.behind().isdigit():
        if lower in _ONLY_IN_LOWER_CASE and written != lower:
            return None
        if lower in _BEFORE_A_YEAR and not re.match(r" ?\d{3}| ?\d\d?(?:[-–]\d+)? ?[AB]\.?[CD]", rest):
            return None
        if written == "no" and context.previous() in ("said", "say", "says", "answered"):
            return None
        if dotted or lower in _NUMBERED_WITHOUT_STOP:
            return _BEFORE_NUMBER[lower]
    if written == "v" and context.previous().istitle() and following.istitle():
        return "versus"
    if written.isupper() and ((dotted and lower in _ALSO_IN_CAPITALS) or lower == "messrs"):
        written = written.title()
    if written == "CO" and dotted and context.previous().lower() == "and":
        return "company"
    if written in _BEFORE_NAME and dotted and following[:1].isupper():
        return _BEFORE_NAME[written]
    if written.isupper() and lower not in ("ok", "vs", "etc", "mrs", "mss"):
        return None
    if dotted and lower in ("max", "min") and written.islower() and following:
        return _BEFORE_NUMBER[lower]
    found = _ALWAYS.get(written) or _ALWAYS.get(lower)
    if found or not dotted:
        return found
    return _WITH_STOP.get(written) or _WITH_STOP.get(lower)


def _number_follows(abbreviation: str, rest: str) -> bool:
    numeral = re.match(r" ([IVXLC]+|[ivxlc]+)\b(?![-']\w)", rest)
    if numeral is None or roman_value(numeral[1].upper()) is None:
        return bool(re.match(r" ?\d| \(\d+\)| [A-Z]\.?\d", rest))
    if len(numeral[1]) > 1:
        return abbreviation != "v"
    return abbreviation in _BEFORE_NUMERAL_ONE or (numeral[1] in "VX" and len(abbreviation) > 1)


@rule(r"(ed|ff|inst|ult|MS|ft)\.|th'(?= ?[a-z])")
def in_older_prose(match: re.Match[str], context: Context) -> str | None:
    """Abbreviations that only their neighbours explain: "2nd ed.", "pp. 4 ff.", "the 22nd inst.", "a MS. poem"."""
    previous, rest = context.previous().lower(), context.text[match.end() : match.end() + 3]
    after_ordinal = previous.endswith(("first", "second", "third", "th"))
    match match[1]:
        case "ed":
            if after_ordinal or previous in ("rev", "revised", "new") or re.match(r" \d", rest):
                return "edition"
            if context.behind() == "(" and rest[:1] == ")":
                return "editor"
            return "edited by" if not previous and re.match(r" [A-Z]", rest) else None
        case "ff":
            return "and following" if context.index - context.number_end <= 1 else None
        case "inst":
            return "instant" if after_ordinal else None
        case "ult":
            return "ultimo" if after_ordinal else None
        case "MS":
            is_noun = previous == "in" or context.recent(2) & DETERMINERS
            return "manuscript" if is_noun and re.match(r"[,)]| [a-z]", rest) else None
        case "ft":
            return "foot" if previous in ("one", "a") else "feet"
    return "the"


@rule(r"&c\b\.?")
def older_et_cetera(match: re.Match[str], context: Context) -> str | None:
    return None if context.behind().isalnum() else "et cetera"


@rule(r"(?:[A-Za-z]\.){1,8}[A-Za-z]\b(?:\.|'s\b)?|[A-Z]\.(?= [A-Z])|[A-Z]{1,2}&[A-Z]\b")
def initials(match: re.Match[str], context: Context) -> str | None:
    letters, apostrophe, ending = match[0].replace(".", "").partition("'")
    return letters.upper().replace("&", " and ") + apostrophe + ending


@rule(r"M[-–]F\b")
def working_week(match: re.Match[str], context: Context) -> str | None:
    return "monday to friday"


@rule(r"N[º°]\.?(?= ?\d)")
def numero(match: re.Match[str], context: Context) -> str | None:
    return "number"


@rule(r"WW(II?|[12])\b")
def world_war(match: re.Match[str], context: Context) -> str | None:
    return f"world war {'one' if match[1] in ('I', '1') else 'two'}"


@rule(r"(?:[NSEW]?[NS][EW]|[NSEW])\b(?![-.']\w)")
def compass_point(match: re.Match[str], context: Context) -> str | None:
    if not re.search(r"(?i)\b(?:winds?|gusts?|breeze|heading|bearing|miles|km)\b", context.nearby()):
        return None
    return " ".join(COMPASS[letter] for letter in match[0])


@rule(r"[vV](?=\d+\.\d)|v(?=\d+\b)")
def version_prefix(match: re.Match[str], context: Context) -> str | None:
    if context.previous().lower() == "version":
        return ""
    return None if context.behind().isalnum() else "version"
