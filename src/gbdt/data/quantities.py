"""Text that is really a quantity. As categories, its values would have no order, and new ones would be missing.

"1.234" and "01/02/2024" mean different things in different places, so they are only recognised, and refused.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from gbdt.data.categories import INVISIBLE
from gbdt.data.columns import Level
from gbdt.data.iso import is_iso

MANY = 20  # more distinct values than this are no list of choices
FEW_UNITS = 12  # with more different words than this, the words are parts of codes
SAMPLE = 1000  # distinct values that are enough to clear a column
LONGEST = 60  # characters in a quantity; the limit also bounds the time that a pattern takes
NO_VALUE = re.compile(r"\W*|#?n/?a|nan|nat|null|none|unknown|missing")

GROUPED = r"\d{1,3}((,\d{2,3})*,\d{3}(\.\d+)?|(\.\d{3})+,\d+|(\.\d{3}){2}|([ '’_]\d{3})+([.,]\d+)?)"
FRACTION = rf"({GROUPED}|\d*[.,]\d+)(e[-+]?\d+)?"  # any number with a separator
NUMBER = rf"({FRACTION}|\d+(e[-+]\d+)?\.?)"
SYMBOL = r"[a-z]{0,3}[$¢£¤¥฿₠-₿]"
CURRENCY_CODES = (
    "usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud|nzd|brl|mxn|ars|clp|cop|sek|nok|dkk|pln|czk|huf|rub|uah|try|aed|sar|ils"
    "|egp|zar|ngn|kes|ksh|sgd|hkd|twd|krw|thb|myr|idr|php|vnd|pkr"
)
CURRENCY = rf"({SYMBOL}|\b({CURRENCY_CODES}|rs|rp|rm|kr|fr)\b\.?)"  # as a word of its own: RS3 is a car
SHORT_UNITS = "[dghklmsvwy]|[ckm]m|[km]g|[kmgt]b|ml|ms|lb|oz|ft|in|mi|yd|hr|yr|mo|wk|hp|cc|kw|hz|ha|bn|px|st|nd|rd|th"
WORD = r"[^\W\d_]"
UNIT = rf"(sq\.? ?)?({WORD}{{3,}}+|{SHORT_UNITS}|[^\W\x00-\x7f]++|° ?[cf]?|['\"′]{{1,2}})[23]?\.?((/| per )\w+)?"
CLOCK = r"\d+:\d\d(:\d\d)?([.,]\d+)? ?([ap]\.?m\.?)?"
MONTH = (  # English, German, French, Spanish, Italian, Portuguese and Dutch, but not "gen", "mag", "set" or "out"
    r"(jan(uary?|v|vier|eiro|uari)?|f[eé][bv](ruar[yi]?|r|rier|rero|braio|ereiro)?|m[aä]r(ch|z|s|zo|ço)?|maart|mrt"
    r"|a[pbv]r(ile?)?|ma(y|i|yo|io|ggio)|mei|jun(e|i|io|ho)?|jul(y|i|io|ho)?|jui(n|l|llet)|giu(gno)?|lug(lio)?"
    r"|aug(ust|ustus)?|ago(sto)?|août|sept?|se[pt]t?i?emb(er|re|ro)|o[ck]t(ober|[ou]bre)?|o[tu]t[ou]br[eo]|ene(ro)?"
    r"|gennaio|nov(i?emb(er|re|ro))?|d[eéi][cz](i?emb(er|re|ro))?)\.?"
)
DD = r"(0?[1-9]|[12]\d|3[01])"
MM = r"(0?[1-9]|1[0-2])"
YYYY = r"(1[6-9]|2[01])\d\d"
DAY_OF_MONTH = rf"{DD}(st|nd|rd|th|er|\.)?"
GAP = r"(,? |[-/]| de | of )"
MARK = r"([-/._ ]|\. )"


def _dates(*days: str) -> re.Pattern[str]:
    """Perhaps with a weekday or a time before the day, and anything after it."""
    return re.compile(rf"({WORD}+\.?,? |{CLOCK},? )?({'|'.join(days)})(,?[ t:_(-].*)?")


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# Only a quantity is spelt like this.
AMOUNT = _any_of(
    rf"[-−–] ?{NUMBER}( ?{UNIT})?",  # -3, -3 °C
    rf"\(({CURRENCY} ?)?{NUMBER} ?({CURRENCY}|%)?\)",  # (1,200), ($5)
    rf"[-+−–]? ?{CURRENCY} ?[-−(]?{NUMBER}(,-|\)| ?{UNIT}|/\w+)?",  # $5, EUR 1.200, $3M
    rf"[-+−–]?{NUMBER}(,-)? ?({UNIT} ?)?({CURRENCY}|[%‰])(/\w+)?",  # 5 €, 12%
    rf"[+<>≤≥~]? ?{FRACTION}(-| ?{UNIT}| ?{WORD}{{1,2}})?",  # 1,5 and 1 200 and 2.5 kg
)
DATE = _dates(
    rf"\d{{4}}{MARK}{MM}{MARK}{DD}\.?|{YYYY}:{MM}:{DD}",  # 2024/1/31
    rf"{DD}{MARK}{DD}{MARK}{YYYY}|{DD}/{DD}/\d\d",  # 31.1.2024
    r"\d{4}[年년] ?\d{1,2}[月월]( ?\d{1,2}[日일].*)?",
    rf"{DAY_OF_MONTH}{GAP}?{MONTH}({GAP}?\d{{2,4}})?|{YYYY}{GAP}?{MONTH}({GAP}{DD})?",  # 31 Jan 2024, 2024 Jan
    rf"{MONTH}{GAP}({DAY_OF_MONTH}(/\d+)?|'?\d\d)|{MONTH}{GAP}?{YYYY}",  # January 31st, Jan-24
    rf"{DAY_OF_MONTH} {WORD}{{3,}}\.? {YYYY}",  # a month in any other language
)
# These can be choices too, such as "36 months" or "60 months", so it takes many of them.
COUNT = _any_of(
    r"[+<>≤≥~]? ?\d+(e[-+]?\d+|[.+-]|,-)?",  # 12, 12+
    rf"[+<>≤≥~]? ?(\d+\+? ?{UNIT},? ?){{1,4}}(\d+|{CLOCK})?",  # 12 kg, 5'11", 1h 30m
    r"p(\d+[ymwd])*(t(\d+[hms])+|\d+[ymwd])",  # ISO 8601's durations
)
MOMENT = _any_of(
    rf"{CLOCK}( ?[-+a-z].*)?|\d\d?h\d\d|\d\d? ?[ap]m",  # 9:30 PM
    rf"{DD}/\d\d?|{DD}\.\d\d?\.|[0-3]\d-[0-3]\d|\d\d?月\d\d?日",  # 31/1
    rf"{MM}[-/]{YYYY}|{YYYY}[-/]\d{{1,3}}|(week |wk |q)\d\d?[ ,/-]+{YYYY}|{YYYY}[ -]?[qwm]\d\d?",  # 1/2024, 2024 Q1
    _dates(
        rf"({DD}[-.]{MM}|{MM}[-.]{DD})[-.]\d\d",  # 31.1.24, or the number of a version
        rf"{MONTH}{DD}(\.?{YYYY})?|{YYYY}[01]\d[0-3]\d[-_]\d{{4,6}}",  # JAN31, 20240131_0930
    ).pattern,
)
ONE_NUMBER = re.compile(rf"(?P<before>\D*?)(?P<number>{FRACTION}|\d+)(?P<after>(?![-_.:]?\d).*)")

TO_NUMBERS = "read_csv's decimal= and thousands=, or pandas.to_numeric once any units and stray words are gone"
TO_TIMES = "pandas.to_datetime(format=...), which reads them as you say, or pandas.to_timedelta if they are durations"


def refuse_quantities(name: str, levels: Sequence[Level]) -> None:
    """Raise an error if most of a text column's distinct values are numbers, or dates or times."""
    texts = [level for level in levels if isinstance(level, str)]
    if len(texts) < len(levels):
        _refuse(name, "numbers", [level for level in levels if not isinstance(level, str)], texts, TO_NUMBERS)
    sample = texts[:: 1 + len(texts) // SAMPLE]
    if verdict := _quantities(sample) and _quantities(texts):
        what, found, remedy = verdict
        _refuse(name, what, found, [text for text in set(texts) - set(found) if text.strip()], remedy)


def _quantities(levels: list[str]) -> tuple[str, list[str], str] | None:
    """What most of the levels are, which those are, and how to convert them."""
    texts = {level: _plain(level) for level in levels}
    candidates = {level: text for level, text in texts.items() if len(text) <= LONGEST and re.search(r"\d", text)}
    n_values = sum(not NO_VALUE.fullmatch(text) for text in texts.values())
    for what, find, remedy in (
        ("dates or times", _moments, TO_TIMES),
        ("numbers", _numbers, TO_NUMBERS),
        ("numbers", _numbers_in_a_frame, TO_NUMBERS),
    ):
        found = find(candidates)
        if 2 * len(found) > n_values:
            return what, found, remedy
    return None


def _plain(text: str) -> str:
    """In lower case, with one space for each run of any kind of spaces, and without quotes or brackets around it."""
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split()).strip(INVISIBLE)
    return re.sub(r"^=?['\"\[#](.*)['\"\]#]$", r"\1", text)


def _matching(pattern: re.Pattern[str], texts: dict[str, str]) -> list[str]:
    return [level for level, text in texts.items() if pattern.fullmatch(text)]


def _moments(texts: dict[str, str]) -> list[str]:
    found = _matching(DATE, texts)
    with_doubtful = list({*found, *_matching(MOMENT, texts)})
    found = with_doubtful if len(with_doubtful) > MANY else found
    readable = list(filter(is_iso, found))
    return readable if 2 * len(readable) > len(texts) else found  # so that the error names the one that is not


def _numbers(texts: dict[str, str]) -> list[str]:
    """Numbers in a spelling, or with a unit, that we know."""
    amounts = _matching(AMOUNT, texts)
    counts = _matching(COUNT, {level: texts[level] for level in texts.keys() - set(amounts)})
    found = amounts + counts
    units = {re.sub(r"[\d\W]", "", texts[level]) for level in found} - {""}
    if amounts and (len(found) > MANY or len(units) <= 1):  # "1Story" and "1.5Fin" are styles of house
        return found
    if len(found) <= MANY or len(units) > FEW_UNITS or sum(len(unit) == 1 for unit in units) > 2:
        return []
    return [] if _are_padded([texts[level] for level in counts]) else found


def _numbers_in_a_frame(texts: dict[str, str]) -> list[str]:
    """Many numbers with the same words around them, whatever those are: "RM 1,200.50", "976 square feet"."""
    parts = {level: match for level, text in texts.items() if (match := ONE_NUMBER.fullmatch(text))}
    frames = Counter(match.group("before", "after") for match in parts.values())
    if not frames:
        return []
    before, after = frame = frames.most_common(1)[0][0]
    numbers = {level: match["number"] for level, match in parts.items() if match.group("before", "after") == frame}
    whole = [number for number in numbers.values() if number.isdigit()]
    if len(numbers) <= MANY or _are_padded(whole):
        return []
    if 2 * len(whole) < len(numbers):  # E10.1 is a diagnosis, but R1,200.50 is a price
        is_name = len(before) == 1 and before.isalpha() and not any("," in number for number in numbers.values())
    else:  # "Store 12" and "#12" are names
        is_name = re.search(rf"{WORD}|#", re.sub(rf"{CURRENCY}|^({CURRENCY_CODES})0", "", f"{before}0")) is not None
    return [] if is_name or after.startswith(("_", "@")) else list(numbers)


def _are_padded(texts: list[str]) -> bool:
    """Codes are padded with zeros to one width, as 007 is."""
    widths = {len(text) for text in texts if re.fullmatch(r"0\d+", text)}
    return 2 * sum(text.isdigit() and len(text) in widths for text in texts) > len(texts)


def _refuse(name: str, what: str, examples: Sequence[Level], others: list[str], remedy: str) -> None:
    stray = f", with text such as {min(others)!r} among them" if others else ", stored as text"
    raise ValueError(
        f"column {name!r} holds {what}, such as {min(examples, key=str)!r}{stray}. If it is a quantity, convert it "
        f"with {remedy}. If it is not, name it in categorical_feature"
    )
