"""Receivers on this computer, for the tests and the benchmarks of live feeds."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

from odm.times import utc
from tests.waiting import PATIENCE_S

_KEYS = {
    "icao24": "hex",
    "callsign": "flight",
    "latitude": "lat",
    "longitude": "lon",
    "altitude": "alt_baro",
    "groundspeed": "gs",
    "track": "track",
    "vertical_rate": "baro_rate",
}


def snapshots(reports):
    """An aircraft.json for each instant of the reports."""
    rows, by_time = reports.rename(columns=_KEYS).to_dict("records"), {}
    for row in rows:
        by_time.setdefault(row.pop("time_ms"), []).append(row | {"seen_pos": 0})
    return [{"now": ms / 1000, "aircraft": by_time[ms]} for ms in sorted(by_time)]


def sbs_lines(reports):
    """Identity, velocity and position in messages of their own, timed in UTC."""
    for r in reports.sort_values("time_ms").itertuples():
        when = f"{utc(r.time_ms / 1000):%Y/%m/%d,%H:%M:%S}.000"
        head = f"1,1,{r.icao24.upper()},1,{when},{when}"
        yield f"MSG,1,{head},{r.callsign},,,,,,,,,,,0\r\n"
        yield f"MSG,4,{head},,,{r.groundspeed},{r.track},,,{r.vertical_rate},,,,,0\r\n"
        yield f"MSG,3,{head},,{r.altitude},,,{r.latitude},{r.longitude},,,0,0,0,0\r\n"


class Receiver(ThreadingHTTPServer):
    """Gives the next answer at each request, then the last for ever: a dict, bytes or a status."""

    def __init__(self, answers):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers, self.served, self.requests = answers, 0, []
        self.url = f"http://127.0.0.1:{self.server_port}/data/aircraft.json"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        answer = server.answers[min(server.served, len(server.answers) - 1)]
        server.served += 1
        server.requests.append((self.path, self.headers["Authorization"]))
        if answer is None:  # hang up
            return
        body = json.dumps(answer).encode() if isinstance(answer, dict) else answer
        self.send_response(body if isinstance(body, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(b"" if isinstance(body, int) else body)

    def log_message(self, *_):
        pass


@contextmanager
def sbs_port(*connections, pause=lambda: time.sleep(0.05)):
    """Serves each connection its chunks and hangs up. Yields HOST:PORT."""

    def serve():
        for chunks in connections:
            with server.accept()[0] as client:
                for chunk in chunks:
                    client.sendall(chunk)
                    pause()

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"


def port_events(open_at, chunks):
    """An event for each chunk, from the feed `open_at(HOST:PORT)`. None is sent before its turn."""
    heard, events = threading.Semaphore(0), []
    with sbs_port(chunks, pause=lambda: heard.acquire(timeout=PATIENCE_S)) as address:
        for event in islice(open_at(address).listen(threading.Event(), 0), len(chunks)):
            events.append(event)
            heard.release()
    return events
