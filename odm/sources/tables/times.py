"""Times in the spellings of logs and spreadsheets, as milliseconds since 1970 UTC."""

import datetime
import re
import zoneinfo

import dateutil.parser
import numpy as np
import pandas as pd

from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.recording import ReadOptions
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


def parse_times(cells: pd.Series, options: ReadOptions) -> tuple[pd.Series, list[str]]:
    """The times, NaN where unreadable, and notes on how they were read.

    A time without a zone takes the one in the column's header, else the user's. Without either,
    or with an ambiguous date, it is refused.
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
    if time_ms.isna().any():
        if numbers.between(0, 2 * 86_400).mean() > 0.5:
            spelled, notes = _from_clock_numbers(numbers, options)
        else:
            spelled, notes = _from_text(as_text(distinct[time_ms.isna()]), options)
        naive = spelled["local_ms"].notna() & spelled["offset_ms"].isna()
        time_ms = time_ms.fillna(spelled["local_ms"] - spelled["offset_ms"])
        if naive.any():
            local_ms = _plausible(spelled["local_ms"][naive])
            zone = zone_in(str(cells.name)) or options.timezone
            time_ms = time_ms.fillna(_localised(local_ms, zone, distinct))
            notes.append(f"Times without a zone were read as {zone}.")
    return pd.Series(_plausible(time_ms).to_numpy()[codes], cells.index), notes


def joined_times(times: pd.Series, dates: pd.Series | None) -> pd.Series:
    """One column from a time of day and a date beside it. Full times are left as they are."""
    if dates is None or pd.api.types.is_numeric_dtype(times):
        return times
    text = as_text(times)
    bare = text.str.fullmatch(r"\d\d?[:hH]\d\d.*")
    if not bare.any():
        return times
    days = as_text(dates).str.replace(r"[ T]00:00:00.*", "", regex=True)
    return text.mask(bare, days + " " + text).rename(f"{dates.name} {times.name}")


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


def dated(clock_ms: pd.Series, options: ReadOptions) -> pd.Series:
    """Times of day on the user's date, and on the next day once rows in order pass midnight."""
    if (date := options.date) is None:
        raise Refusal(
            "The file gives times of day but no date. Add the dates or, for tracks, set the "
            "first one (--date 2026-03-14)."
        )
    known, reached_ms = clock_ms.dropna(), options.held("reached", list[float])
    running = np.unwrap(np.r_[reached_ms, known], period=DAY_MS)
    if np.diff(running).min(initial=0) > -600_000:
        known = pd.Series(running[len(reached_ms) :], known.index)
    elif sum(reached_ms) > DAY_MS or np.diff(np.sort(known)).max(initial=0) > DAY_MS / 2:
        raise Refusal(
            "The times of day are out of order and seem to pass midnight, so their dates are "
            "ambiguous. Add a date column."
        )
    reached_ms[:] = known.tolist()[-1:] or reached_ms
    return known.reindex(clock_ms.index) + (date - _EPOCH).days * DAY_MS


def _plausible(time_ms: pd.Series) -> pd.Series:
    return time_ms.where(time_ms.between(_EARLIEST_MS, _LATEST_MS))


def _milliseconds(naive: pd.Series) -> pd.Series:
    return (naive.dt.as_unit("ms") - pd.Timestamp(0, unit="ms")) / pd.Timedelta(milliseconds=1)


def _from_clock_numbers(numbers: pd.Series, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    """Small numbers are a spreadsheet's days, or else seconds since midnight."""
    days = numbers - _SPREADSHEET_1970
    close = days.max() - days.min() < 400 and (days % 1 > 0).any()
    if options.date is None and close and _plausible(days * DAY_MS).count() == numbers.count():
        local_ms, note = (days * DAY_MS).round(), "a spreadsheet's day numbers"
    else:
        local_ms, note = dated(numbers * 1000, options), "seconds since midnight"
    frame = pd.DataFrame({"local_ms": local_ms, "offset_ms": np.nan})
    return frame, [f"Times were read as {note}."]


def _from_text(text: pd.Series, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    text = text.str.replace(_COMPACT, r"\1-\2-\3 \4:\5:\6\7\8", regex=True)
    parts = text.str[:80].str.extract(_SPELLED).dropna(subset="hour").fillna("")
    hour, minute = as_numbers(parts["hour"]), as_numbers(parts["minute"])
    second = as_numbers(parts["second"]).fillna(0)
    hour = hour.mask(parts["half"] != "", hour % 12 + 12 * parts["half"].str.startswith("P"))
    clock_ms = ((hour * 60 + minute) * 60 + second) * 1000
    clock_ms = clock_ms.where((clock_ms <= DAY_MS) & (minute < 60) & (second < 61)).round()

    notes: list[str] = []
    if len(parts) and (parts["date"] == "").all():
        local_ms = dated(clock_ms, options)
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
    proofs = {"dmy": year_last.index[first > 12], "mdy": year_last.index[second > 12]}
    proven = [name for name, rows in proofs.items() if len(rows)]
    if len(proven) == 2:
        a, b = (rows[0] for rows in proofs.values())
        raise Refusal(
            f"Row {a} has the day first ({quoted(dates[a])}) and row {b} the month "
            f"({quoted(dates[b])}). Write all dates one way, best as 2026-03-14."
        )
    order = proven[0] if proven else options.date_order
    if proven or (first != second).any():
        order = options.held("date order", lambda: order)
    if proven and order != proven[0]:
        row = proofs[proven[0]][0]
        raise Refusal(
            f"Row {row}: day and month in {quoted(dates[row])} are not in the order in which the "
            "rows above were read. Check the date order, and write all dates one way."
        )
    # 26-03-14 may as well begin with the year.
    doubtful = dates[year_last.index].str.fullmatch(r"\d\d-\d\d-\d\d")
    doubtful |= (first != second) & (not order)
    if doubtful.any() and not options.date_order:
        row = doubtful.idxmax()
        raise Refusal(
            f"Row {row}: the order of day and month in {quoted(dates[row])} is ambiguous. "
            "Set the date order (--date-order dmy or mdy)."
        )
    day_first = order == "dmy"
    days = {date: _day(date, day_first and row in year_last.index) for row, date in dates.items()}
    note = f"Dates were read with the {'day' if day_first else 'month'} first."
    return days, [note] if (first != second).any() else []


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
