"""Dates and times in file names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np

DAY = 86400
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
YEAR, MONTH, DATE = r"(?P<Y>(?:19|20)\d\d)", rf"(?P<m>\d\d|{'|'.join(MONTHS)})", r"(?P<d>\d\d)"
TIME = r"(?P<H>\d\d|\d(?=\D))(?P<mark>[-_.:h]?)(?P<M>\d\d)(?:[-_.:m]?(?P<S>\d\d)s?(?:\.\d+)?|m)?(?:[ _]?(?P<half>[ap]m))?"
THEN = r"(?:d?[-_ T]{0,3}|[ _]at[ _])"
SPELLINGS = [
    [rf"{YEAR}[-_.y]?{MONTH}[-_.m]?{DATE}{THEN}{TIME}"],
    [rf"{a}[-_.]?{b}[-_.]?{YEAR}{THEN}{TIME}" for a, b in ((DATE, MONTH), (MONTH, DATE))],
    [rf"(?P<Y>\d\d){MONTH}{DATE}[-_ T](?=\d\d\D?\d\d\D?\d\d){TIME}"],
    [r"(?:(?P<days>\d+)d[-_]?)?(?P<H>\d+)h[-_]?(?P<M>\d\d?)m(?:in)?(?:[-_]?(?P<S>\d\d?)s)?"],
    [rf"{YEAR}[-_.y]?{MONTH}[-_.m]?{DATE}"],
    [rf"{a}[-_.]{b}[-_.]{YEAR}" for a, b in ((DATE, MONTH), (MONTH, DATE))],
    [r"(?P<H>[01]\d|2[0-3])(?P<wraps>[-.:])(?P<M>\d\d)(?P=wraps)(?P<S>\d\d)"],
]
"""In the order in which they are tried. Of rival spellings, the one that spans least time wins."""


def _seconds(found: dict[str, str | None]) -> float:
    days, hours, minutes, seconds = (int(found.get(key) or 0) for key in ("days", "H", "M", "S"))
    if half := found.get("half"):
        hours = hours % 12 + 12 * (half.lower() == "pm")
    if not (year := found.get("Y")):
        return timedelta(days, seconds, minutes=minutes, hours=hours).total_seconds()
    word = str(found["m"]).lower()
    month = MONTHS.index(word) + 1 if word in MONTHS else int(word)
    date = int(year) + 2000 * (len(year) == 2), month, int(found["d"] or 0)
    return (datetime(*date, hours, minutes, seconds) - datetime(1970, 1, 1)).total_seconds()


def _is_counter(matches: Sequence[re.Match[str]]) -> bool:
    """20240301_0001 and 20240301_0002 are not a minute apart."""
    if any(match.groupdict().get("mark") != "" for match in matches):
        return False
    numbers = sorted({int(match["H"] + match["M"] + (match["S"] or "")) for match in matches})
    one_day = len({match["d"] for match in matches}) == 1
    return (one_day and numbers[0] <= 1) or (len(numbers) > 1 and set(np.diff(numbers)) == {1})


def _past_midnight(times: np.ndarray) -> np.ndarray:
    """Times of day with no date: the movie began after their longest pause."""
    ticks = np.unique(times)
    start = ticks[np.diff(ticks, prepend=ticks[-1] - DAY).argmax()]
    return times + DAY * (times < start)


def read_clocks(names: Sequence[str]) -> tuple[list[float] | None, list[str]]:
    """Each name's time in seconds, if all have one; and the names without it."""
    for rivals in SPELLINGS:
        readings = []
        for spelling in rivals:
            clock = re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE)
            if not clock.search(names[0]):
                continue
            # A folder's name may hold the day that the experiment began, so the last one counts.
            matches = [found[-1] for name in names if (found := list(clock.finditer(name)))]
            with suppress(ValueError):
                if len(matches) == len(names) and not _is_counter(matches):
                    times = np.array([_seconds(match.groupdict()) for match in matches])
                    rest = [f"{m.string[: m.start()]}_{m.string[m.end() :]}" for m in matches]
                    readings.append((_past_midnight(times) if "wraps" in spelling else times, rest))
        if readings:
            times, rest = min(readings, key=lambda reading: np.ptp(reading[0]))
            return times.tolist(), rest
    return None, list(names)
