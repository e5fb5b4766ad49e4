"""UTC times as people read and type them. Inside, a time is whole seconds since 1970."""

from datetime import UTC, datetime

from odm.errors import Refusal

DAY_S = 86_400


def utc(time_s: float) -> datetime:
    return datetime.fromtimestamp(int(time_s), UTC)


def iso(time_s: float) -> str:
    return f"{utc(time_s):%Y-%m-%dT%H:%M:%SZ}"


def spoken(tick: int) -> str:
    return f"{utc(tick):%Y-%m-%d %H:%M}{f':{tick % 60:02}' if tick % 60 else ''} UTC"


def touches_day(first_s: float, last_s: float, day: int) -> bool:
    """Whether a period, with both its ends, has any time in this day since 1970."""
    return first_s < (day + 1) * DAY_S and day * DAY_S <= last_s


def parse_time(text: str) -> int:
    """An ISO 8601 date or time, which is UTC unless it names an offset."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise Refusal(f"'{text}' is not a time. Write it like 2018-08-01T16:54Z.") from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
