"""Simulated traffic, written as receivers and trackers write it."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pandas as pd

from odm.sources.demo import demo_reports
from tests.feeds import snapshots

# What else readsb says of an aircraft. With it, a position takes about 600 bytes.
_UNUSED = {
    **{"type": "adsb_icao", "r": "HB-JCA", "t": "BCS3", "ias": 262, "tas": 452, "mach": 0.784},
    **{"wd": 255, "ws": 41, "oat": -54, "tat": -27, "track_rate": 0.03, "roll": 0.18},
    **{"mag_heading": 92.11, "true_heading": 95.02, "geom_rate": 32, "squawk": "1000"},
    **{"emergency": "none", "category": "A3", "nav_qnh": 1013.6, "nav_heading": 91.41, "nic": 8},
    **{"rc": 186, "version": 2, "nic_baro": 1, "nac_p": 9, "nac_v": 1, "sil": 3, "gva": 2},
    **{"sil_type": "perhour", "sda": 2, "alert": 0, "spi": 0, "mlat": [], "tisb": []},
    **{"messages": 48211, "seen": 0.1, "rssi": -21.4},
}


def traffic(rows: int) -> pd.DataFrame:
    """So many reports of the demo's day from its morning on, rounded as a receiver would."""
    reports = demo_reports(seed=7).sort_values("time_ms", kind="stable")
    reports = reports[reports["time_ms"] % 86_400_000 >= 6 * 3_600_000].head(rows)
    decimals = {"latitude": 6, "longitude": 6, "groundspeed": 1, "track": 2}
    return reports.round(decimals | {"altitude": 0, "vertical_rate": 0})


def readsb_lines(reports: pd.DataFrame, *, full: bool = True) -> Iterator[tuple[float, bytes]]:
    """Each snapshot's time, and the rest of its line."""
    for snapshot in snapshots(reports):
        for aircraft in snapshot["aircraft"] if full else ():
            feet = int(aircraft["alt_baro"])
            aircraft |= _UNUSED | {"alt_baro": feet, "alt_geom": feet + 600}
        listed = json.dumps(snapshot["aircraft"], separators=(",", ":"))
        yield snapshot["now"], f',"aircraft":{listed}}}\n'.encode()


def write_readsb(path: Path, size: float, *, full: bool = True, first_day: int = 0) -> None:
    """A centre's traffic, as twenty copies side by side, again and again up to so many bytes."""
    one = traffic(6_000)
    copies = [
        one.assign(
            icao24=f"{0x30 + copy:02x}" + one["icao24"].str[2:],
            latitude=(one["latitude"] - 11 * (copy // 5)).round(6),
            longitude=(one["longitude"] + 15 * (copy % 5)).round(6),
        )
        for copy in range(20)
    ]
    lines = list(readsb_lines(pd.concat(copies), full=full))
    with path.open("wb") as file:
        for later_s in count(86_400 * first_day, lines[-1][0] - lines[0][0] + 900):
            for now_s, rest in lines:
                if file.tell() >= size:
                    return
                file.write(b'{"now":%.1f%b' % (now_s + later_s, rest))
