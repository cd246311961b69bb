"""Text that is really a quantity. As categories, its values would have no order, and new ones would be missing.

ISO 8601 means one thing everywhere, so it is read. "1.234" and "01/02/2024" do not, so local spellings are
only recognised, and refused.
"""

import datetime
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.columns import Level, seconds

MANY = 20  # more distinct values than this are no list of choices
FEW_UNITS = 12  # with more different words than this, the words are parts of codes
LONGEST = 60  # characters in a quantity; the limit also bounds the time that a pattern takes
BLANKS = ("", "NaT")
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
DAY = datetime.timedelta(days=1)

# `fromisoformat` also takes "1030" and "1234-05-06x07", which are more likely to be codes.
ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d{4}-?W\d\d(-?\d)?|(19|20)\d{6})([T ].+)?")
ISO_MONTH = re.compile(r"(19|20)\d\d-\d\d")
ISO_TIME = re.compile(r"T?\d\d:\d\d.*")

FRACTION = r"(\d{1,3}([,. '’]\d{2,3})*[,. '’]\d{3}([.,]\d+)?|\d*[.,]\d+)(e[-+]?\d+)?"  # any number with a separator
NUMBER = rf"({FRACTION}|\d+(e[-+]\d+)?\.?)"
CURRENCY = r"([a-z]{0,3}[$¢£¤¥฿₠-₿]|usd|eur|gbp|jpy|cny|inr|chf|cad|aud|brl|sek|nok|dkk|pln|rub|rs\.?|rp\.?|kr\.?)"
SHORT_UNITS = "[dghklmsvwy]|[ckm]m|[km]g|[kmgt]b|ml|ms|lb|oz|ft|in|mi|yd|hr|yr|mo|wk|hp|cc|kw|hz|ha|bn|px|st|nd|rd|th"
WORD = r"[^\W\d_]"
UNIT = rf"(sq\.? ?)?({WORD}{{3,}}+|{SHORT_UNITS}|[^\W\x00-\x7f]++|° ?[cf]?|['\"′]{{1,2}})[23]?\.?((/| per )\w+)?"
CLOCK = r"\d+:\d\d(:\d\d)?([.,]\d+)? ?([ap]\.?m\.?)?"
MONTH = (  # English, German, French, Spanish, Italian, Portuguese and Dutch
    r"(jan(uary?|v|vier|eiro|uari)?|f[eé][bv](ruar[yi]?|r|rier|rero|braio|ereiro)?|m[aä]r(ch|z|s|zo|ço)?|maart|mrt"
    r"|a[pbv]r(ile?)?|ma(y|i|yo|io|g|ggio)|mei|jun(e|i|io|ho)?|jul(y|i|io|ho)?|jui(n|l|llet)|giu(gno)?|lug(lio)?"
    r"|aug(ust|ustus)?|ago(sto)?|août|se[pt](t|t?i?emb(er|re|ro))?|o[cktu]t(ober|[ou]bre|ubro)?|ene(ro)?|gen(naio)?"
    r"|nov(i?emb(er|re|ro))?|d[eéi][cz](i?emb(er|re|ro))?)\.?"
)
DAY_OF_MONTH = r"\d{1,2}(st|nd|rd|th|er|\.)?"
GAP = r"(,? |[-/]| de | of )?"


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
DATE = _any_of(
    *(
        rf"({WORD}+\.?,? )?({day})(,?[ t:_-].*)?"  # perhaps with a weekday before it, and a time after
        for day in (
            r"\d{4}([-/.]|\. )\d{1,2}([-/.]|\. )\d{1,2}\.?",  # 2024/1/31
            r"\d{1,2}([-/.]|\. )\d{1,2}([-/.]|\. )\d{4}|\d{1,2}/\d{1,2}/\d\d|\d\d[-.]\d\d[-.]\d\d",  # 31.1.2024
            r"\d{4}[年년] ?\d{1,2}[月월]( ?\d{1,2}[日일])?",
            rf"{DAY_OF_MONTH}{GAP}{MONTH}({GAP}\d{{2,4}})?|\d{{4}}{GAP}{MONTH}",  # 31 Jan 2024, 2024 Jan
            rf"{MONTH}{GAP}({DAY_OF_MONTH}|'\d\d|\d{{4}})",  # January 31st, Jan-24
            rf"{DAY_OF_MONTH} {WORD}{{3,}}\.? (19|20)\d\d",  # a month in any other language
        )
    )
)
# These can be choices too, such as "36 months" or "60 months", so it takes many of them.
COUNT = _any_of(
    r"[+<>≤≥~]? ?\d+(e[-+]?\d+|[.+-]|,-)?",  # 12, 12+
    rf"[+<>≤≥~]? ?(\d+\+? ?{UNIT},? ?){{1,4}}(\d+|{CLOCK})?",  # 12 kg, 5'11", 1h 30m
    r"p(\d+[ymwd])*(t(\d+[hms])+|\d+[ymwd])",  # ISO 8601's durations
)
MOMENT = _any_of(
    rf"{CLOCK}( ?[-+a-z].*)?",  # 9:30 PM
    r"\d{1,2}[/.]\d{1,2}\.?|\d{1,2}[-/](19|20)\d\d|(19|20)\d\d[-/]\d{1,2}",  # 31/1, 1/2024
    r"\d{4}[ -]?[qw]\d{1,2}|q\d[ -/]\d{4}",  # 2024 Q1
)

TO_NUMBERS = "read_csv's decimal= and thousands=, or pandas.to_numeric once any units and stray words are gone"
TO_TIMES = "pandas.to_datetime(format=...), which reads them as you say"


def parse_times(levels: Sequence[Level]) -> tuple[str, Array] | None:
    """("date" or "time", seconds), if each level is blank or is ISO 8601 of that one kind."""
    texts = [str(level).strip() for level in levels]
    for kind, read in ("date", _since_epoch), ("time", _since_midnight):
        try:
            spans = [None if text in BLANKS else read(text) for text in texts]
        except ValueError:
            continue
        return kind, seconds(np.array(spans, "m8[us]"))
    return None


def _since_epoch(text: str) -> datetime.timedelta:
    text = f"{text}-01" if ISO_MONTH.fullmatch(text) else text
    if not ISO_DATE.fullmatch(text):
        raise ValueError(text)
    moment = datetime.datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - EPOCH


def _since_midnight(text: str) -> datetime.timedelta:
    if not ISO_TIME.fullmatch(text):
        raise ValueError(text)
    return _since_epoch(f"1970-01-01T{text.removeprefix('T')}") % DAY


def refuse_quantities(name: str, levels: Sequence[Level]) -> None:
    """Raise an error if most of a text column's distinct values are numbers, or dates or times."""
    texts = {level: _plain(level) for level in levels if isinstance(level, str)}
    if len(texts) < len(levels):
        _refuse(name, "numbers", [level for level in levels if level not in texts], list(texts), TO_NUMBERS)
    texts = {level: text for level, text in texts.items() if text}
    candidates = {level: text for level, text in texts.items() if len(text) <= LONGEST and re.search(r"\d", text)}
    for what, find, remedy in ("dates or times", _moments, TO_TIMES), ("numbers", _numbers, TO_NUMBERS):
        found = find(candidates)
        if 2 * len(found) > len(texts):
            _refuse(name, what, found, list(texts.keys() - set(found)), remedy)


def _plain(text: str) -> str:
    """In lower case, with one space for each run of any kind of spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _matching(pattern: re.Pattern[str], texts: dict[str, str]) -> list[str]:
    return [level for level, text in texts.items() if pattern.fullmatch(text)]


def _moments(texts: dict[str, str]) -> list[str]:
    dates, others = _matching(DATE, texts), _matching(MOMENT, texts)
    return dates + others if len(dates) + len(others) > MANY else dates


def _numbers(texts: dict[str, str]) -> list[str]:
    amounts = _matching(AMOUNT, texts)
    counts = _matching(COUNT, {level: texts[level] for level in texts.keys() - set(amounts)})
    found = amounts + counts
    units = {re.sub(r"[\d\W]", "", texts[level]) for level in found} - {""}
    if amounts and (len(found) > MANY or len(units) <= 1):  # "1Story" and "1.5Fin" are styles of house
        return found
    if len(found) <= MANY or len(units) > FEW_UNITS or sum(len(unit) == 1 for unit in units) > 2:
        return []
    widths = {len(texts[level]) for level in counts if re.fullmatch(r"0\d+", texts[level])}
    padded = sum(texts[level].isdigit() and len(texts[level]) in widths for level in counts)
    return [] if 2 * padded > len(counts) else found  # codes are padded with zeros to one width, as 007 is


def _refuse(name: str, what: str, examples: Sequence[Level], others: list[str], remedy: str) -> None:
    stray = f", with text such as {min(others)!r} among them" if others else ", stored as text"
    raise ValueError(
        f"column {name!r} holds {what}, such as {min(examples, key=str)!r}{stray}. If it is a quantity, convert it "
        f"with {remedy}. If it is not, name it in categorical_feature"
    )
