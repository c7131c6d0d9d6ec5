"""Numbers, money, times and units written out in Chinese characters."""

import re
import unicodedata

from corevoice.text.aligned_text import AlignedText
from corevoice.text.normalize.amounts import name_currencies
from corevoice.text.normalize.chinese_numerals import DIGITS, whole_number
from corevoice.text.normalize.context import any_of
from corevoice.text.normalize.signs import MEANINGFUL, sign_name

_NUMBER = r"(?<![\d.])\d+(?:\.\d+)?"
_CURRENCIES = {"$": "美元", "US$": "美元", "€": "欧元", "£": "英镑", "¥": "元", "₹": "卢比", "₩": "韩元"}
_UNITS = {
    "°C": "摄氏度", "°F": "华氏度", "°": "度", "km/h": "公里每小时", "km": "公里", "m": "米", "cm": "厘米",
    "mm": "毫米", "kg": "公斤", "g": "克", "mg": "毫克", "ml": "毫升", "kWh": "千瓦时", "kW": "千瓦", "m²": "平方米",
    "m³": "立方米", "km²": "平方公里",
}  # fmt: skip
_SIGNS = {"+": "加", "=": "等于", "×": "乘", "÷": "除以", "&": "和", "%": "百分号", "<": "小于", ">": "大于"}
# Before these, 2 is 两 and not 二.
_MEASURES = (
    "[个個位只隻条條张張本次天周岁歲点點种種件台辆輛块塊杯瓶份名家倍万萬亿億千米克元]"
    "|小[时時]|分[钟鐘]|公[里斤]|年(?![级級])"
)


def write_out_numbers(aligned: AlignedText) -> None:
    aligned.rewrite(r"(?<=\d) ?\^ ?(−?\d+)", lambda match: f"的{match[1].replace('−', '负')}次方")
    aligned.rewrite(r"(?<=[\d)]) ?− ?(?=[\d(])", "减")
    aligned.rewrite(r"[¼-¾⅐-⅞]", lambda match: " " + unicodedata.normalize("NFKC", match[0]))
    aligned.rewrite(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)", lambda match: match[0].replace(",", ""))
    aligned.rewrite(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?!\d)", lambda m: f"{m[1]}年{int(m[2])}月{int(m[3])}日")
    aligned.rewrite(r"(?<![\d.])[12]\d{3}(?=(?:[-–~至到]\d{4})? ?年)", lambda match: match[0].translate(DIGITS))
    aligned.rewrite(r"(?<![\d.])(?:\d{3,4}-\d{3,4}-\d{4}|0\d{2,3}-\d{7,8}|1[3-9]\d{9})(?![\d元])", _telephone)
    aligned.rewrite(r"(?<![\d:])(\d\d?):([0-5]\d)(?::([0-5]\d))?(?![\d:])", _time)
    aligned.rewrite(r"(?<=\d):(?=\d)", "比")
    aligned.rewrite(r"(?<![\d/])(\d+)[/⁄](\d+)(?![\d/])", r"\2分之\1")
    aligned.rewrite(r"(?<=[\d%C零一二三四五六七八九分点])[-–~〜](?=[\d一二])", "到")
    aligned.rewrite(r"(?<![A-Za-z])[-−–](?=\d[\d.]* ?[°度])", "零下")
    aligned.rewrite(r"(?<![A-Za-z])[-−–](?=\d)", "负")
    aligned.rewrite("−", "负")
    aligned.rewrite(rf"({_NUMBER}) ?‰", r"千分之\1")
    aligned.rewrite(rf"((?:{_NUMBER}到)?{_NUMBER}) ?%", r"百分之\1")
    currency = any_of(_CURRENCIES)
    aligned.rewrite(rf"({currency}) ?({_NUMBER}[万亿]*)元?", lambda match: match[2] + _CURRENCIES[match[1]])
    aligned.rewrite(currency, lambda match: _CURRENCIES[match[0]])
    name_currencies(aligned)
    aligned.rewrite(rf"(?<=\d) ?({any_of(_UNITS)})(?![A-Za-z])", lambda match: _UNITS[match[1]])
    aligned.rewrite(MEANINGFUL, lambda match: _SIGNS.get(match[0]) or sign_name(match[0], "zh") or match[0])
    aligned.rewrite(rf"(?<![\d.第之])2(?= ?(?:{_MEASURES}))", "两")
    aligned.rewrite(r"(?<![\d.])0(?=\d[月日号])", "")
    aligned.rewrite(r"(\d+)((?:\.\d+)*)", lambda m: whole_number(m[1]) + m[2].translate(DIGITS).replace(".", "点"))
    aligned.rewrite(r"[²³]", lambda match: "平方" if match[0] == "²" else "立方")
    aligned.rewrite(any_of(_SIGNS), lambda match: _SIGNS[match[0]])


def _telephone(match: re.Match[str]) -> str:
    return match[0].translate(DIGITS).replace("一", "幺").replace("-", " ")


def _time(match: re.Match[str]) -> str:
    minutes, seconds = int(match[2]), int(match[3] or 0)
    zero = "零" if minutes < 10 else ""
    past = f"{zero}{whole_number(str(minutes))}分" if minutes else ""
    return f"{int(match[1])}点{past}" + (f"{whole_number(str(seconds))}秒" if seconds else "")
