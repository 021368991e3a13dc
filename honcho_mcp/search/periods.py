"""Finds the days, months and years that a question names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

Period = tuple[float, float]
_Span = tuple[datetime, datetime]

_MOST = 4
_YEARS_BACK = 10
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = _MONTH_NAMES.split()
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![^\W\d])\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?(?:(?: ?[-–] ?| to )(?P<last_day>\d\d?)(?:st|nd|rd|th)?)?(?!\d)"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
# These may stand before and after a day, and add nothing to it.
_ON = r"(?:\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? (?:the )?)?"
_AT = r"(?:(?:t|,? (?:at )?)\d\d?(?::\d\d[\d:.]*(?:z|[-+][\d:]+| ?[ap]m)?| ?[ap]m))?"
# The most exact first: each spelling takes its words away from those below.
_SPELLINGS = (
    rf"{_ON}(?<!\d){_YEAR}[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)(?!\d)[日号일]?{_AT}",
    rf"{_ON}(?<!\d)(?P<day>\d\d?)[-/.](?P<either>\d\d?)[-/.]{_YEAR}{_AT}",
    rf"(?<!\d){_YEAR}[-/年](?P<month>\d\d?)(?!\d)月?",
    r"(?<!\d)(?P<month>\d\d?)月(?P<day>\d\d?)[日号]",
    rf"{_ON}\b{_DAY}(?:\.? (?:of )?|[-/]?){_MONTH}(?:,?[-/ ]?{_YEAR})?{_AT}",
    rf"{_ON}\b{_MONTH}[- ](?:the )?{_DAY}\b(?:,?[- ]?{_YEAR})?{_AT}",
    rf"\b{_MONTH},?[- ](?:of )?{_YEAR}",
    rf"\bq(?P<quarter>[1-4]) (?:of )?{_YEAR}",
    rf"(?:\b(?:in|of|during|last|this|early|late|mid)[ -]|(?<=since )){_MONTH}",
    rf"\b(?:in|of|during) {_YEAR}",
    rf"(?<!\d){_YEAR}年",
)
# Among other words, these are as likely to be a name or a number.
_SPELLINGS_ALONE = (
    _MONTH,
    _YEAR,
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"(?P<month>\d\d?)[-/.]{_YEAR}",
    r"(?P<day>\d\d?)[/.](?P<either>\d\d?)[/.](?P<year>\d\d)",
    r"(?P<day>\d\d?)/(?P<either>\d\d?)",
)
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {"a": 1, "a couple of": 2, "a few": 3, "few": 3} | {word: n for n, word in enumerate(_NUMBERS, 1)}
# The first and the last day that each covers, counted back from today.
_DAYS_BACK = {
    "day before yesterday": (2, 2),
    "yesterday": (1, 1),
    "last night": (1, 0),
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), (0, 0)),
}
_CHINESE_DAYS = ("今天", "昨天", "前天")
_COUNTED = rf"(?P<count>\d\d?|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s?"
_RELATIVE = (
    rf"\b(?:earlier )?(?P<near>{'|'.join(_DAYS_BACK)})(?: morning| afternoon| evening)?\b",
    f"(?P<chinese>{'|'.join(_CHINESE_DAYS)})",
    rf"\b(?:(?P<which>last) |(?:on|this) |(?<=since )|^(?=\w+\W*$)){_WEEKDAY}\b",
    r"\b(?:(?P<which>last)|this|the) (?P<weekend>weekend)\b",
    r"\b(?P<which>this|last|past|previous) (?P<span>week|month|year)\b",
    rf"\b(?P<which>last|past) {_COUNTED}\b",
    rf"\b{_COUNTED} ago\b",
)
# Stands in the question where a date was.
_DATE = "\0"
_SINCE = f"since {_DATE}"
_RANGE = re.compile(rf"{_DATE} ?(?:to|until|through|[-–]) ?{_DATE}|between (?:the )?{_DATE} and .*{_DATE}")


class NamedPeriods(NamedTuple):
    # Latest first.
    periods: list[Period]
    # The question without its dates.
    rest: str
    # How a message about one of these dates, rather than from it, might write it.
    mentions: list[str]


def named_in(question: str, now: float, zone: tzinfo) -> NamedPeriods:
    """A date without a year stands for it in recent years, and 3/4/2024 for both of its readings."""
    question = " ".join(question.lower().replace(_DATE, " ").split())
    today = datetime.fromtimestamp(now, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    alone = [spelling for spelling in _SPELLINGS_ALONE if re.fullmatch(spelling, question)]
    spans: list[_Span] = []
    mentions: list[str] = []
    for spelling in alone or _SPELLINGS + _RELATIVE:
        for found in list(re.finditer(spelling, question))[:_MOST]:
            if spelling in _RELATIVE:
                spans.append(_relative(found.groupdict(), today))
                mentions += filter(None, [found.groupdict().get("weekday")])
            else:
                dates = list(_on_calendar(found.groupdict(), today))
                spans += dates
                mentions += [found[0], *(text for date in dates for text in _written(*date))]
        question = re.sub(spelling, _DATE, question)
    if _RANGE.search(question):
        spans = _joined(spans)
    elif _SINCE in question and (begun := [start for start, _ in spans if start <= today]):
        spans, question = [(max(begun), today + timedelta(days=1))], question.replace(_SINCE, " ")
    periods = sorted({(start.timestamp(), end.timestamp()) for start, end in spans}, reverse=True)
    return NamedPeriods(periods, question.replace(_DATE, " "), list(dict.fromkeys(mentions)))


def _on_calendar(date: dict[str, str | None], today: datetime) -> Iterator[_Span]:
    year, month, day, quarter = (date.get(part) for part in ("year", "month", "day", "quarter"))
    readings = [(day, either), (either, day)] if (either := date.get("either")) else [(month, day)]
    if quarter:
        readings = [(str(3 * int(quarter) - 2), None)]
    years = [int(year if len(year) == 4 else f"20{year}")] if year else []
    for each in years or range(today.year - _YEARS_BACK, today.year + 1):
        for month, day in readings:
            with suppress(ValueError):  # No such date
                start = today.replace(year=each, month=_month_number(month), day=int(day or 1))
                if day:
                    last = start.replace(day=int(date.get("last_day") or day))
                    yield min(start, last), max(start, last) + timedelta(days=1)
                else:
                    days = 92 if quarter else 31 if month else 366
                    yield start, (start + timedelta(days=days)).replace(day=1)


def _month_number(month: str | None) -> int:
    if month is None or month.isdigit():
        return int(month or 1)
    return next(number for number, name in enumerate(_MONTHS, 1) if name.startswith(month))


def _written(start: datetime, end: datetime) -> list[str]:
    if end != start + timedelta(days=1):
        return []
    day, month = start.day, _MONTHS[start.month - 1]
    nth = f"{day}{'th' if 4 <= day <= 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
    in_words = [f"{day} {month}", f"{month} {day}", f"{nth} {month}", f"{nth} of {month}", f"{month} {nth}"]
    return [*in_words, f"{start:%Y-%m-%d}"]


def _relative(date: dict[str, str | None], today: datetime) -> _Span:
    which = date.get("which")
    if near := date.get("near"):
        first, last = _DAYS_BACK[near]
    elif chinese := date.get("chinese"):
        first = last = _CHINESE_DAYS.index(chinese)
    elif weekday := date.get("weekday"):
        first = last = (today.weekday() - _WEEKDAYS.index(weekday)) % 7 or (7 if which else 0)
    elif date.get("weekend"):
        first = (today.weekday() - _WEEKDAYS.index("saturday")) % 7
        first += 7 if which and first < 2 else 0
        last = first - 1
    elif span := date.get("span"):
        # "Last week" may be the calendar's or the seven days gone by, so it covers both.
        first, last = _UNIT_DAYS[span] * (2 if which in ("last", "previous") else 1), 0
    else:
        count, days = str(date["count"]), _UNIT_DAYS[str(date["unit"])]
        back = (_COUNTS.get(count) or int(count)) * days
        first, last = (back, 0) if which else (back + days // 2, back - days // 2)
    return today - timedelta(days=first), today - timedelta(days=last - 1)


def _joined(spans: list[_Span]) -> list[_Span]:
    """From one date to another. If one of them has no year, it has the other's."""
    ordered = sorted(spans)
    if len(ordered) == 2:
        return [(ordered[0][0], ordered[1][1])]
    pairs = pairwise(ordered)
    return [(start, end) for (start, _), (other, end) in pairs if start.year == other.year] or spans
