"""A review's date, in the forms that Japanese sites, Excel and databases write."""

import re
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from konkyo_corpus.text import fold

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_BEFORE_ERA = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988}
_EXCEL_EPOCH = date(1899, 12, 30)
_JAPAN = timezone(timedelta(hours=9))

_NAME = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_MONTH_AND_DAY = r" ?[年/.-] ?(?P<month>\d\d?)(?!\d)(?: ?[月/.-] ?(?P<day>\d\d?)(?!\d))?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<![\d/.-])(?P<year>(?:19|20)\d\d){_MONTH_AND_DAY}",
        rf"(?<![a-z])(?P<era>令和|平成|r|h) ?(?P<year>\d\d?|元){_MONTH_AND_DAY}",
        r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?:(?P<day>\d\d)(?:t?\d{6})?)?$",
        rf"^(?P<year>\d\d)(?=年){_MONTH_AND_DAY}",
        rf"(?<!\d)(?P<day>\d\d?)[ -]{_NAME}[ ,-]+(?P<year>\d{{4}}|\d\d$)",
        rf"{_NAME} +(?P<day>\d\d?)\b.*\b(?P<year>\d{{4}})$",
        # Excel shows 2015年4月 as Apr-15.
        rf"{_NAME}(?: (?=\d{{4}})|-)(?P<year>\d{{4}}|\d\d)$",
    )
]
_EXCEL_DAYS = re.compile(r"([2-6]\d{4})(?:\.\d+)?")
_UNIX_SECONDS = re.compile(r"(1\d{9})(?:\d{3}){0,3}(?:\.\d+)?")
_ISO_DAY = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")


def read_date(cell: str) -> str | None:
    """A date as YYYY-MM-DD, or YYYY-MM if it has no day. 03/05/2024 is in doubt, and gives None.

    >>> read_date("令和6年3月5日(火)"), read_date("2015年04月"), read_date("45356")
    ('2024-03-05', '2015-04', '2024-03-05')
    """
    # Without its time, a date is nearly always one that was met before.
    return _read(cell[:10] if _ISO_DAY.match(cell) else cell[:100])


@lru_cache(maxsize=20_000)
def _read(cell: str) -> str | None:
    text = fold(cell).strip().lower()
    if days := _EXCEL_DAYS.fullmatch(text):
        return str(_EXCEL_EPOCH + timedelta(int(days[1])))
    if seconds := _UNIX_SECONDS.fullmatch(text):
        return str(datetime.fromtimestamp(int(seconds[1]), _JAPAN).date())
    if not (found := next(filter(None, (form.search(text) for form in _FORMS)), None)):
        return None
    parts = found.groupdict()
    year = int(parts["year"].replace("元", "1"))
    if year < 100:
        year += _YEAR_BEFORE_ERA.get(parts.get("era", ""), 2000)
    month = _MONTHS.index(parts["name"]) + 1 if "name" in parts else int(parts["month"])
    try:
        day = str(date(year, month, int(parts.get("day") or 1)))
    except ValueError:
        return None
    return day if parts.get("day") else day[:7]
