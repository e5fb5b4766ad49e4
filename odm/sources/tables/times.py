"""Times in the spellings of logs and spreadsheets, as milliseconds since 1970 UTC."""

import datetime
import re
import zoneinfo
from collections import defaultdict
from functools import partial
from typing import Any

import dateutil.parser
import numpy as np
import pandas as pd

from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.sources.survey import Evidence
from odm.sources.tables.values import as_numbers, as_text

DAY_MS = 86_400_000
_EARLIEST_MS, _LATEST_MS = 631_152_000_000, 4_102_444_800_000  # 1990 and 2100
_SPREADSHEET_1970 = 25_569  # spreadsheets count days from 1900

_COMPACT = r"^((?:19|20)\d\d)-?(\d\d)-?(\d\d)[T _-]?(\d\d)(\d\d)(\d\d)?(\.\d+)?($|[Z +-])"
_SPELLED = (
    r"^(?P<date>.*?)(?:^|[T\s_,-]+)(?P<hour>\d\d?)[:H](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:[.,]\d+)?)?)?\s*(?P<half>[AP]\.?M\.?)?\s*(?P<zone>.*)$"
)
_OFFSET = r"(?:UTC|GMT)?\s*([+-])(\d\d?):?(\d\d)?"
_EPOCH = datetime.date(1970, 1, 1)
_JITTER_MS = 600_000  # by which rows in order may step back
_NO_DATE = (
    "The file gives times of day but no date. Add the dates or, for tracks, set the first one "
    "(--date 2026-03-14)."
)


def parse_times(
    cells: pd.Series, options: ReadOptions, aircraft: pd.Series | None = None
) -> tuple[pd.Series, list[str]]:
    """The times, NaN where unreadable, and notes on how they were read.

    A time without a zone takes the one in the column's header, else the user's. Without either,
    or with an ambiguous date, it is refused. `aircraft` is as `dated` takes it.
    """
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        return _plausible(_milliseconds(cells.dt.tz_convert(None))), []
    options = options.about(cells.name)
    cells = cells if pd.api.types.is_numeric_dtype(cells) else as_text(cells).str.upper()
    # Many rows share a time, so each spelling is read once. But a time of day recurs tomorrow.
    codes, distinct = np.arange(len(cells)), cells
    if options.date is None:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)[0], cells.drop_duplicates()
    numbers = as_numbers(distinct)
    time_ms = from_epoch(numbers)
    notes: list[str] = []
    small, written = numbers.between(0, 2 * 86_400), distinct.notna() & (distinct != "")
    counts = {"small": small.to_numpy()[codes].sum(), "written": written.to_numpy()[codes].sum()}
    clock_numbers = options.survey.settled(
        "small numbers",
        Evidence(counts),
        lambda seen: seen.counts["small"] > seen.counts["written"] / 2,
    )
    if time_ms.isna().any():
        if clock_numbers:
            spelled, notes = _from_clock_numbers(numbers[time_ms.isna()], options, aircraft)
        else:
            spelled, notes = _from_text(as_text(distinct[time_ms.isna()]), options, aircraft)
        naive = spelled["local_ms"].notna() & spelled["offset_ms"].isna()
        time_ms = time_ms.fillna(spelled["local_ms"] - spelled["offset_ms"])
        if naive.any():
            local_ms = _plausible(spelled["local_ms"][naive])
            zone = zone_in(str(cells.name)) or options.timezone
            time_ms = time_ms.fillna(_localised(local_ms, zone, distinct))
            notes.append(f"Times without a zone were read as {zone}.")
    return pd.Series(_plausible(time_ms).to_numpy()[codes], cells.index), notes


def joined_times(
    times: pd.Series, dates: pd.Series | None, options: ReadOptions = NO_OPTIONS
) -> pd.Series:
    """One column from a time of day and a date beside it. Full times are left as they are."""
    if dates is None:
        return times
    name, bare = f"{dates.name} {times.name}", pd.Series(False, times.index)
    if not pd.api.types.is_numeric_dtype(times):
        bare = (text := as_text(times)).str.fullmatch(r"\d\d?[:hH]\d\d.*")
    if bare.any():
        days = as_text(dates).str.replace(r"[ T]00:00:00.*", "", regex=True)
        times = text.mask(bare, days + " " + text)
    return times.rename(name) if options.survey.anywhere("bare times", bare.any()) else times


def from_epoch(numbers: pd.Series) -> pd.Series:
    """Seconds, milliseconds, microseconds or nanoseconds: only one gives a plausible year."""
    time_ms = _plausible(numbers * 1e3)
    for to_ms in (1.0, 1e-3, 1e-6):
        time_ms = time_ms.fillna(_plausible(numbers * to_ms))
    return time_ms.round()


def zone_in(header: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header).upper()
    if offset := re.search(r"(UTC|GMT)\s*[+-]\d\d?(:?\d\d)?", words):
        return offset[0]
    return "UTC" if re.search(r"UTC|GMT|ZULU|\bZ\b", words) else None


def dated(
    clock_ms: pd.Series, options: ReadOptions, aircraft: pd.Series | None = None
) -> pd.Series:
    """Times of day on the user's date, and on the next day once rows in order pass midnight.

    `aircraft` has a number for each row's aircraft.
    """
    if (date := options.date) is None:
        raise Refusal(_NO_DATE)
    known = clock_ms.dropna()
    who = np.zeros(len(known)) if aircraft is None else aircraft.loc[known.index]
    before = options.survey.carried("row before", lambda: defaultdict[str, list[float]](list))
    clock, who = np.r_[before["clock"], known], np.r_[before["who"], who]
    running = np.unwrap(np.r_[before["running"], known], period=DAY_MS)
    for name, values in {"clock": clock, "who": who, "running": running}.items():
        before[name] = values[-1:].tolist()

    steps, same = np.diff(running), np.diff(who) == 0
    midnight = (np.diff(clock) < -DAY_MS / 2) & (steps >= 0) & (steps < _JITTER_MS)
    counts: dict[Any, Any] = dict.fromkeys(pd.unique(known // 60_000).tolist(), 1)
    counts |= {"steps": len(steps), "back": (steps <= -_JITTER_MS).sum(), "same": same.sum()}
    counts |= {"midnights": midnight.sum(), "midnights in flight": (midnight & same).sum()}
    if options.survey.settled(
        "in order", Evidence(counts), lambda seen: not seen.counts["back"], _check_one_day
    ):
        known = pd.Series(running[len(running) - len(known) :], known.index)
    return known.reindex(clock_ms.index) + (date - _EPOCH).days * DAY_MS


def _check_one_day(seen: Evidence) -> list[str]:
    """Rows that are out of order must all be of one day.

    Where they are sorted by aircraft, one that ends the day may stand above one that begins it.
    Where they are shuffled, a few seem to pass midnight by chance.
    """
    counts = seen.counts
    minutes = sorted(key for key in counts if not isinstance(key, str))
    by_aircraft = counts["same"] > counts["steps"] / 2
    back, midnights = counts["back"], counts["midnights in flight" if by_aircraft else "midnights"]
    if back and (np.diff(minutes).max(initial=0) > 12 * 60 or midnights > back / 20):
        raise Refusal(
            "The times of day are out of order and seem to pass midnight, so their dates are "
            "ambiguous. Add a date column."
        )
    return []


def _plausible(time_ms: pd.Series) -> pd.Series:
    return time_ms.where(time_ms.between(_EARLIEST_MS, _LATEST_MS))


def _milliseconds(naive: pd.Series) -> pd.Series:
    return (naive.dt.as_unit("ms") - pd.Timestamp(0, unit="ms")) / pd.Timedelta(milliseconds=1)


def _from_clock_numbers(
    numbers: pd.Series, options: ReadOptions, aircraft: pd.Series | None
) -> tuple[pd.DataFrame, list[str]]:
    """Small numbers are a spreadsheet's days, or else seconds since midnight."""
    if options.date is None:
        days = numbers - _SPREADSHEET_1970
        plausible = days[_plausible(days * DAY_MS).notna()]
        counts: dict[Any, Any] = dict.fromkeys(pd.unique(plausible // 1).tolist(), 1)
        counts |= {"no days": days.count() - len(plausible), "fractions": (days % 1 > 0).sum()}
        options.survey.settled("day numbers", Evidence(counts), _check_day_numbers)
        local_ms, note = (days * DAY_MS).round(), "a spreadsheet's day numbers"
    else:
        local_ms, note = dated(numbers * 1000, options, aircraft), "seconds since midnight"
    frame = pd.DataFrame({"local_ms": local_ms, "offset_ms": np.nan})
    return frame, [f"Times were read as {note}."]


def _check_day_numbers(seen: Evidence) -> None:
    days = [key for key in seen.counts if not isinstance(key, str)]
    if seen.counts["no days"] or not seen.counts["fractions"] or max(days) - min(days) >= 400:
        raise Refusal(_NO_DATE)


def _from_text(
    text: pd.Series, options: ReadOptions, aircraft: pd.Series | None
) -> tuple[pd.DataFrame, list[str]]:
    text = text.str.replace(_COMPACT, r"\1-\2-\3 \4:\5:\6\7\8", regex=True)
    parts = text.str[:80].str.extract(_SPELLED).dropna(subset="hour").fillna("")
    hour, minute = as_numbers(parts["hour"]), as_numbers(parts["minute"])
    second = as_numbers(parts["second"]).fillna(0)
    hour = hour.mask(parts["half"] != "", hour % 12 + 12 * parts["half"].str.startswith("P"))
    clock_ms = ((hour * 60 + minute) * 60 + second) * 1000
    clock_ms = clock_ms.where((clock_ms <= DAY_MS) & (minute < 60) & (second < 61)).round()

    notes: list[str] = []
    if len(parts) and not options.survey.anywhere("dates", (parts["date"] != "").any()):
        local_ms = dated(clock_ms, options, aircraft)
    else:
        days, notes = _days(parts["date"].drop_duplicates(), options)
        local_ms = parts["date"].map(days).astype(float) * DAY_MS + clock_ms
    offsets = {zone: _offset_ms(zone) for zone in parts["zone"].unique()}
    offset_ms = parts["zone"].map(offsets).astype(float)
    # Abbreviations such as IST or CST name several zones, so they count as naming none.
    understood = offset_ms.notna() | parts["zone"].str.fullmatch("[A-Z]{0,5}")
    return pd.DataFrame({"local_ms": local_ms.where(understood), "offset_ms": offset_ms}), notes


def _days(dates: pd.Series, options: ReadOptions) -> tuple[dict[str, float], list[str]]:
    """Days since 1970 for each spelling of a date. One day-month order holds for all of them."""
    year_last = dates.str.extract(
        r"(?<![\d./-])(\d\d?)[./ -]+(\d\d?)[./ -]+(\d{4}|\d\d)\.?$"
    ).dropna()
    first, second = (as_numbers(year_last[place]) for place in (0, 1))
    signs = {"dmy": first > 12, "mdy": second > 12, "differs": first != second}
    # 26-03-14 may as well begin with the year.
    signs["doubtful"] = dates[year_last.index].str.fullmatch(r"\d\d-\d\d-\d\d")
    rows = {sign: holds.idxmax() for sign, holds in signs.items() if holds.any()}
    evidence = Evidence(examples={sign: (row, quoted(dates[row])) for sign, row in rows.items()})
    # Dates of other kinds read the same in either order.
    day_first = len(year_last) > 0 and options.survey.settled(
        "date order", evidence, partial(_is_day_first, options.date_order)
    )
    days = {date: _day(date, day_first and row in year_last.index) for row, date in dates.items()}
    note = f"Dates were read with the {'day' if day_first else 'month'} first."
    return days, [note] if "differs" in rows else []


def _is_day_first(stated: str | None, seen: Evidence) -> bool:
    found = seen.examples
    proven = [order for order in ("dmy", "mdy") if order in found]
    if len(proven) == 2:
        raise Refusal(
            "Row {} has the day first ({}) and row {} the month ({}). Write all dates one way, "
            "best as 2026-03-14.".format(*found["dmy"], *found["mdy"])
        )
    if not stated and (doubt := found.get("doubtful", None if proven else found.get("differs"))):
        raise Refusal(
            "Row {}: the order of day and month in {} is ambiguous. "
            "Set the date order (--date-order dmy or mdy).".format(*doubt)
        )
    return (proven[0] if proven else stated) != "mdy"


def _day(date: str, day_first: bool) -> float:
    try:
        # The parser fills whatever a date lacks from the default, which two defaults reveal.
        one, other = (
            dateutil.parser.parse(date, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in map(datetime.datetime.fromisoformat, ("2000-01-01", "2004-03-03"))
        )
    except (ValueError, OverflowError):
        return np.nan
    swapped = (iso := re.match(r"\d{4}\D(\d\d?)\D", date)) and int(iso[1]) != one.month
    return (one - _EPOCH).days if one == other and not swapped else np.nan


def _offset_ms(zone: str) -> float:
    zone = re.sub(r"(?<=\d)\s*[A-Z(\[].*", "", zone).strip("()")  # +0200 CEST
    if zone in ("Z", "UTC", "GMT"):
        return 0
    if not (match := re.fullmatch(_OFFSET, zone)) or int(match[2]) > 14:
        return np.nan
    return int(f"{match[1]}1") * (int(match[2]) * 60 + int(match[3] or 0)) * 60_000


def _localised(local_ms: pd.Series, zone: str | None, cells: pd.Series) -> pd.Series:
    if zone is None:
        row = local_ms.index[0]
        raise Refusal(
            f"Row {row}: the time {quoted(cells[row])} is in no known time zone. "
            "Set the time zone (--timezone UTC, Europe/Zurich or +02:00)."
        )
    if not np.isnan(offset_ms := _offset_ms(zone.strip().upper())):
        return local_ms - offset_ms
    names = {name.casefold(): name for name in zoneinfo.available_timezones()}
    if not (name := names.get(zone.strip().casefold().replace(" ", "_"))):
        raise Refusal(f"{quoted(zone)} is not a time zone. Write UTC, Europe/Zurich or +02:00.")
    aware = pd.to_datetime(local_ms, unit="ms").dt.tz_localize(name, "NaT", "NaT")
    if (unclear := aware.isna() & local_ms.notna()).any():
        row = unclear.idxmax()
        raise Refusal(
            f"Row {row}: the clocks in {name} skipped or repeated {quoted(cells[row])}. "
            "Give times in UTC, or split the file there and set each part's offset (+02:00)."
        )
    return _milliseconds(aware.dt.tz_convert(None))
