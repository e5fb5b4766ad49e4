"""A readsb or dump1090 `aircraft.json`, fetched again and again."""

import time
from threading import Event
from typing import Any
from urllib.parse import SplitResult, unquote

import msgspec
import urllib3

from odm.errors import Refusal
from odm.sources.feeds.events import RETRY_S, Events, Heard, Trouble
from odm.sources.tracks.readsb import is_snapshot, parse_snapshots

LARGEST_MB = 32
_PATIENCE_S = 10


def listen(url: SplitResult, interval_s: float, stop: Event, last_clock_s: float) -> Events:
    headers = urllib3.make_headers(accept_encoding=True) | {"Cache-Control": "no-cache"}
    if url.username is not None:
        secret = unquote(f"{url.username}:{url.password or ''}")
        # urllib3 writes Latin-1, and servers expect UTF-8.
        headers |= urllib3.make_headers(basic_auth=secret.encode().decode("latin-1"))
    address = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    unparsed: list[Any] = []
    parsed_at = 0.0
    with urllib3.PoolManager(headers=headers, timeout=_PATIENCE_S, retries=False) as pool:
        while not stop.is_set():
            answer = _ask(pool, address)
            if isinstance(answer, Trouble):
                yield from _parsed(unparsed)
                yield answer
                unparsed = []
                stop.wait(max(interval_s, RETRY_S))
                continue
            if _clock_s(answer) != last_clock_s:
                unparsed.append(answer)
                last_clock_s = _clock_s(answer)
            # Parsing many costs no more than parsing one, which a sped-up source needs.
            minute_ended = unparsed and _clock_s(unparsed[0]) // 60 != last_clock_s // 60
            if minute_ended or time.monotonic() - parsed_at >= 1:
                yield from _parsed(unparsed)
                unparsed, parsed_at = [], time.monotonic()
            stop.wait(interval_s)
        yield from _parsed(unparsed)


def _ask(pool: urllib3.PoolManager, address: str) -> Any:
    """A snapshot, or the `Trouble` in its place."""
    try:
        snapshot = msgspec.json.decode(_fetch(pool, address))
    except Refusal as refusal:
        return Trouble(str(refusal))
    except urllib3.exceptions.SSLError:
        return Trouble("No secure connection: check the server's certificate.")
    except urllib3.exceptions.HTTPError:  # its text would repeat the URL
        return Trouble("No answer.")
    except (msgspec.DecodeError, ValueError, RecursionError):
        return Trouble("The answer is not JSON. Does the URL end in aircraft.json?")
    if not (is_snapshot(snapshot) and isinstance(snapshot["now"], int | float)):
        return Trouble("The answer is not an aircraft.json: it lacks `now` or `aircraft`.")
    return snapshot


def _parsed(snapshots: list[Any]) -> Events:
    if snapshots:
        try:
            yield Heard(parse_snapshots(snapshots), _clock_s(snapshots[-1]))
        except Refusal as refusal:
            if len(snapshots) == 1:
                yield Trouble(str(refusal))
            else:
                for snapshot in snapshots:
                    yield from _parsed([snapshot])


def _clock_s(snapshot: Any) -> float:
    now = snapshot["now"]
    return now / 1000 if 1e11 < now < 1e14 else now  # some servers count in milliseconds


def _fetch(pool: urllib3.PoolManager, address: str) -> bytes:
    """Redirects are not followed: the operator named one place, and only that is asked."""
    with pool.request("GET", address, preload_content=False, redirect=False) as response:
        if response.status != 200:
            moved = " Give the address that it redirects to." * (300 <= response.status < 400)
            raise Refusal(f"The server answers with HTTP status {response.status}.{moved}")
        content, deadline = bytearray(), time.monotonic() + 3 * _PATIENCE_S
        while chunk := response.read1(2**16):
            content += chunk
            if len(content) > LARGEST_MB * 2**20 or time.monotonic() > deadline:
                raise Refusal(f"The answer does not end, or is larger than {LARGEST_MB} MB.")
        return bytes(content)
