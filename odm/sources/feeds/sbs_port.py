"""SBS-1 messages from a TCP port, as dump1090 and readsb serve them."""

import re
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event

import numpy as np

from odm.errors import Refusal
from odm.sources.feeds.events import RETRY_S, Events, Heard, Trouble
from odm.sources.recording import ReadOptions
from odm.sources.tracks.sbs import parse_lines

# Under an empty sky a receiver sends only a blank line, by default once a minute.
SILENT_S = 90
_CARRIED_S = 120
_LONGEST_LINE = 4096
_IDLE = re.compile("|(SEL|ID|AIR|STA|CLK),.*")


def listen(
    address: tuple[str, int],
    options: ReadOptions,
    interval_s: float,
    stop: Event,
    _last_clock_s: float,
) -> Events:
    """Messages name no time zone. Without one in `options`, they are timed as they arrive."""
    while not stop.is_set():
        try:
            with socket.create_connection(address, timeout=10) as connection:
                yield from _parsed(_batches(connection, interval_s, stop), options)
            if not stop.is_set():
                yield Trouble("The connection was closed, or fell silent.")
        except OSError as error:
            yield Trouble(f"No connection: {error.strerror or 'no answer'}.")
        stop.wait(RETRY_S)


def _batches(
    connection: socket.socket, interval_s: float, stop: Event
) -> Iterator[list[tuple[float, str]]]:
    """Whole lines, each with its time of arrival."""
    connection.settimeout(0.2)
    rest, heard_s, connected = b"", time.time(), True
    while connected and time.time() - heard_s < SILENT_S and not stop.is_set():
        lines, due = [], time.monotonic() + interval_s
        while connected and time.monotonic() < due and not stop.is_set():
            try:
                with suppress(TimeoutError):
                    connected = bool(chunk := connection.recv(2**16))
                    *whole, rest = (rest[-_LONGEST_LINE:] + chunk).split(b"\n")
                    heard_s = time.time()
                    lines += [(heard_s, line.decode("ascii", "replace").strip()) for line in whole]
            except ConnectionError:
                connected = False
        if lines:
            yield lines


def _parsed(batches: Iterator[list[tuple[float, str]]], options: ReadOptions) -> Events:
    # Callsign and velocity come in messages of their own, which later positions need.
    carried: dict[tuple[str, str], tuple[float, str]] = {}
    clock_s, wall_s = 0.0, time.time()
    blind_s = np.empty(0, np.int64)
    for batch in batches:
        now_s = batch[-1][0]
        carried = {key: kept for key, kept in carried.items() if now_s - kept[0] < _CARRIED_S}
        messages = [(at_s, line) for at_s, line in batch if "MSG," in line or "MLAT," in line]
        if not messages and not all(_IDLE.fullmatch(line) for _, line in batch):
            yield Trouble("What arrives is not SBS-1, which is usually on port 30003.")
            continue
        in_utc = options.timezone and messages and _is_in_utc(*messages[-1])
        lines = [_timed(*message, options) for message in [*carried.values(), *messages]]
        try:
            recording = parse_lines(lines, replace(options, timezone="UTC") if in_utc else options)
        except Refusal as refusal:
            carried = {}
            yield Trouble(str(refusal))
            continue
        for at_s, line in messages:
            fields = line[line.find("MSG,") :].split(",")
            if len(fields) > 4 and fields[1] in ("1", "4"):
                carried[fields[1], fields[4]] = at_s, line

        earlier_s, reports = clock_s, recording.reports
        if len(reports) and (options.timezone or not messages[-1][1].startswith("M")):
            clock_s = (reports["time_ms"].max() - 1) / 1000  # more of that instant may follow
        else:
            clock_s = clock_s + now_s - wall_s if options.timezone and clock_s else now_s
        # A heartbeat vouches for the wait before it, which can span a whole minute.
        since_s = clock_s - (now_s - wall_s if earlier_s else 0)
        alive_s = 60 * np.arange(np.ceil(since_s / 60), np.ceil(clock_s / 60) + 1, dtype=np.int64)
        wall_s = now_s
        if messages:  # the carried ones alone always lack their positions
            blind_s = np.union1d(blind_s[blind_s > clock_s - _CARRIED_S], recording.blind_s)
        yield Heard(replace(recording, alive_s=np.setdiff1d(alive_s, blind_s)), clock_s)


def _is_in_utc(at_s: float, line: str) -> bool:
    """readsb writes UTC in whichever zone its computer stands, and the time of arrival shows it."""
    nearby = (datetime.fromtimestamp(at_s + 60 * minutes, UTC) for minutes in range(-2, 3))
    return any(f",{moment:%Y/%m/%d,%H:%M}:" in line for moment in nearby)


def _timed(at_s: float, line: str, options: ReadOptions) -> str:
    if options.timezone or not line.startswith("M"):  # a logger has put its own time in front
        return line
    return f"{datetime.fromtimestamp(at_s, UTC).isoformat(timespec='milliseconds')},{line}"
