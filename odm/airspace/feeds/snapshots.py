"""A readsb or dump1090 `aircraft.json`, fetched again and again."""

import json
import time
from threading import Event
from urllib.parse import SplitResult, unquote

import urllib3

from odm.airspace.feeds.events import RETRY_S, Events, Heard, Trouble
from odm.airspace.readers.readsb import parse_snapshots
from odm.errors import Refusal

LARGEST_MB = 32
_PATIENCE_S = 10


def listen(url: SplitResult, interval_s: float, stop: Event, _last_clock_s: float) -> Events:
    headers = urllib3.make_headers(accept_encoding=True) | {"Cache-Control": "no-cache"}
    if url.username is not None:
        secret = unquote(f"{url.username}:{url.password or ''}")
        headers |= urllib3.make_headers(basic_auth=secret, basic_auth_encoding="utf-8")
    address = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    with urllib3.PoolManager(headers=headers, timeout=_PATIENCE_S, retries=False) as pool:
        while not stop.is_set():
            try:
                snapshot = json.loads(_fetch(pool, address))
                recording, now = parse_snapshots([snapshot]), float(snapshot["now"])
            except Refusal as refusal:
                yield Trouble(str(refusal))
            except (ValueError, RecursionError):
                yield Trouble("The answer is not JSON. Does the URL end in aircraft.json?")
            except urllib3.exceptions.SSLError:
                yield Trouble("No secure connection: check the server's certificate.")
            except urllib3.exceptions.HTTPError:  # its text would repeat the URL
                yield Trouble("No answer.")
            else:
                yield Heard(recording, now / 1000 if now > 1e11 else now)  # some count in ms
                stop.wait(interval_s)
                continue
            stop.wait(max(interval_s, RETRY_S))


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
