"""From what an operator typed to a feed."""

import re
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from odm.errors import Refusal
from odm.sources.feeds import folder, replay, sbs_port, snapshots
from odm.sources.feeds.events import Feed
from odm.sources.feeds.wrong_years import steadied
from odm.sources.tracks.formats import ReadOptions, read_recording

SBS_PORT = 30003

# It never repeats what was typed, which may hold a password.
_UNKNOWN = (
    "The source is not a folder or a file that exists, a URL like "
    "http://HOST/data/aircraft.json, or an SBS-1 port like HOST:30003."
)


def open_feed(
    source: str, options: ReadOptions, *, interval_s: float, speed: float, memory: Path
) -> Feed:
    """`memory` is a folder in which a feed may note what it has read."""
    source = source.strip()
    if source and "://" not in source and (path := Path(source).expanduser().resolve()).exists():
        if path.is_dir():
            listen = partial(folder.listen, path, options, interval_s, memory)
            return Feed(f"the folder {path.name}", str(path), listen)
        listen = partial(replay.listen, read_recording(path, options), speed)
        return Feed(f"a replay of {path.name}", str(path), listen)
    try:
        url = urlsplit(f"sbs://{source}" if re.fullmatch(r"[^/@]+:\d+", source) else source)
        host, port = url.hostname, url.port
        (host or "").encode("idna")
    except ValueError:
        raise Refusal(_UNKNOWN) from None
    if not host or url.scheme not in ("http", "https", "sbs", "tcp") or "@" in url.path + url.query:
        raise Refusal(_UNKNOWN)
    # Keys travel in paths and queries too, so the host alone is named.
    address = url.netloc.rpartition("@")[2].lower()
    if url.scheme in ("sbs", "tcp"):
        listen = partial(sbs_port.listen, (host, port or SBS_PORT), options, interval_s)
        return Feed(f"SBS-1 at {address}", f"sbs://{host}:{port or SBS_PORT}", steadied(listen))
    identity = url._replace(netloc=address).geturl()
    listen = partial(snapshots.listen, url, interval_s)
    return Feed(f"aircraft.json at {address}", identity, steadied(listen))
