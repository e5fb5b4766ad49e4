"""The Import page's tabs. Each goes from an upload through a preview to a confirmation."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from odm.errors import Refusal
from odm.sources.images.file_names import natural
from odm.sources.tracks.formats import FIELDS, ReadOptions, table_headers
from odm.store.cache import cached, identity, key_of
from odm.ui.drawing.text import without_options
from odm.ui.importing.frame_editor import LINKED
from odm.ui.importing.sector_forms import ground_elevation
from odm.ui.shell import session
from odm.ui.shell.uploads import on_disk
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import list_centres
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.image_imports import import_batches, suggested_name
from odm.workflows.ingest.imports import Summary, import_sectors, import_tracks, list_imports
from odm.workflows.ingest.plan_imports import import_plans
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.plan.importing import import_configurations

_FROM_FILE = "As the file says"
_SPOKEN = {"icao24": "Identity", "groundspeed": "Speed"}
_ENCODINGS = {
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1257": "Baltic",
}


def tracks(caller: Caller) -> None:
    files = _upload(
        "Recordings",
        "Tables (CSV, xlsx, Parquet, JSON), so6, the R&D archive's flight points, ASTERIX CAT062, "
        "SBS-1, readsb and dump1090, OpenSky, Flightradar24, AeroAPI, Virtual Radar Server and "
        "VATSIM. Gzipped or not.",
    )
    if files:
        with st.expander("Units, time zone, character set and columns, if the file does not say"):
            boxes = st.columns(3)
            details = {
                "altitude_unit": _pick(boxes[0], "Altitude unit", ["ft", "m", "fl"]),
                "speed_unit": _pick(boxes[1], "Speed unit", ["kt", "m/s", "km/h"]),
                "date": boxes[2].date_input("First day", None, "1990-01-01", format="YYYY-MM-DD"),
            }
            details |= _spelling("tracks")
            options = ReadOptions(**details, columns=_columns(files[0], details["encoding"]))
        _confirm(files, options, lambda paths, **how: import_tracks(caller, paths, options, **how))


def plans(caller: Caller) -> None:
    hint = (
        "so6, or the flight points of EUROCONTROL's R&D archive. Plans never mix with the record. "
        "A flight's new plan replaces its old one."
    )
    if files := _upload("Flight plans", hint):
        with st.expander("Time zone, dates and character set, if the file does not say"):
            options = ReadOptions(**_spelling("plans"))
        _confirm(files, options, lambda paths, **how: import_plans(caller, paths, options, **how))


def configurations(caller: Caller) -> None:
    hint = (
        "NEST's .cfg and .cos, or tables: configuration and sector, or from, to and configuration. "
        "An opening scheme counts as what was really open."
    )
    if files := _upload("Configurations and opening schemes", hint):
        with st.expander("Time zone, dates and character set, if the file does not say"):
            options = ReadOptions(**_spelling("configurations"))
        _confirm(
            files,
            options,
            lambda paths, **how: import_configurations(caller, paths, options, **how),
        )


def sectors(caller: Caller) -> None:
    files = _upload(
        "Sector files",
        "GeoJSON, GeoPackage, KML, or all files of a Shapefile, with names and vertical limits. "
        "From NEST: the .are with the .sls, or the .gar with the .gsl, and the .spc for collapsed "
        "sectors. Zipped or not.",
    )
    if files:
        only = st.text_input(
            "Only sectors whose name or centre begins with", placeholder="LSAZ, LSAG"
        )
        with st.expander("Ground elevation and character set, if the file does not say"):
            left, right = st.columns(2)
            answers = _encoding(right, "sectors"), ground_elevation(left, "file"), only
        _confirm(
            files,
            answers,
            lambda paths, **how: [import_sectors(caller, paths, *answers, **how)],
        )


def images(caller: Caller) -> None:
    files = _upload(
        "Images",
        "PNG or JPEG files, or zips of them, which may hold folders L-1 to L-5 or a labels.csv.",
    )
    if not files:
        return
    known = {s.name: s for s in list_sectors(caller) if not s.volumes}
    sector = _sequence_name([file.name for file in files], list(known))
    zips = sum(_is_zip(file.name) for file in files)
    may_clash = (sector in known and not known[sector].axis.timed) or (zips and len(files) > 1)
    append = bool(may_clash) and st.checkbox(
        "If their numbers are taken, go on after the last image"
    )
    labels = _upload(
        "Labels file (optional)", "File names with a level, a time or both.", several=False
    )
    with st.expander("Time zone, dates and character set, if the names do not say"):
        options = ReadOptions(**_spelling("images"))

    def run(paths: list[Path], **how: bool) -> list[Summary]:
        batches = sorted((p for p in paths if _is_zip(p.name)), key=lambda p: natural(p.stem))
        if loose := [path for path in paths if path not in batches]:
            (folder := loose[0].parents[1] / "images").mkdir()
            for path in loose:
                path.rename(folder / path.name)
            batches.append(folder)
        with on_disk(labels) as table:
            labelled = next(iter(table), None)
            done = import_batches(caller, batches, sector, labelled, options, append=append, **how)
        if not how.get("preview"):
            LINKED.set(done[0].sectors)
        return done

    _confirm(files, (sector, options, append), run, also=labels)


def _sequence_name(files: list[str], known: list[str]) -> str:
    suggested, (left, right) = suggested_name(files, known), st.columns(2)
    if known:
        default = known.index(suggested) + 1 if suggested in known else 0
        names = [None, *known]
        titles = ["A new sequence", *(f"The sequence {name}" for name in known)]
        if chosen := names[titles.index(left.selectbox("Add to", titles, default))]:
            return chosen
    offered = "" if suggested in known else suggested
    return (right if known else left).text_input("Name of the sequence", offered)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def votes(caller: Caller) -> None:
    if files := _upload("Votes file", "A table with sector, time, rater and level.", several=False):
        simulated = st.checkbox("These votes are simulated, and must never mix with people's")
        with st.expander("Time zone, dates and character set, if the file does not say"):
            options = ReadOptions(**_spelling("votes"))
        _confirm(
            files,
            (simulated, options),
            lambda paths, **how: [
                import_votes(caller, paths[0], options, simulated=simulated, **how)
            ],
        )


def _upload(label: str, hint: str, *, several: bool = True) -> list[UploadedFile]:
    key = f"{label}_{st.session_state.get('imports_done', 0)}"  # a new key empties the box
    chosen = st.file_uploader(label, accept_multiple_files=several, key=key)
    st.caption(hint)
    return chosen if isinstance(chosen, list) else [chosen] if chosen else []


def _pick(box: Any, label: str, options: Sequence[str], key: str | None = None) -> Any:
    return box.selectbox(label, options, None, placeholder=_FROM_FILE, key=key)


def _spelling(kind: str) -> dict[str, Any]:
    zone, order, characters = st.columns(3)
    timezone = zone.text_input(
        "Time zone", placeholder="UTC, +02:00 or Europe/Zurich", key=f"zone_{kind}"
    )
    orders = {"Day first": "dmy", "Month first": "mdy"}
    chosen = _pick(order, "Dates such as 01/02/2026", list(orders), f"order_{kind}")
    return {
        "timezone": timezone.strip() or None,
        "date_order": orders.get(chosen),
        "encoding": _encoding(characters, kind),
    }


def _encoding(box: Any, kind: str) -> str | None:
    return box.selectbox(
        "Character set",
        _ENCODINGS,
        None,
        lambda name: f"{_ENCODINGS.get(name, 'Other')} ({name})",
        key=f"encoding_{kind}",
        placeholder="Unicode, else Western European",
        accept_new_options=True,
    )


identity.register(UploadedFile, lambda file: file.file_id)


@cached
def _headers(file: UploadedFile, encoding: str | None) -> list[str]:
    try:
        with on_disk([file]) as [path]:
            return table_headers(path, encoding)
    except Refusal:  # the preview will say why
        return []


def _columns(file: UploadedFile, encoding: str | None) -> dict[str, str]:
    if not (headers := _headers(file, encoding)):
        return {}
    boxes = st.columns(5)
    chosen = {
        field: _pick(
            boxes[i % 5],
            f"{_SPOKEN.get(field, field.replace('_', ' ').capitalize())} column",
            headers,
        )
        for i, field in enumerate(FIELDS)
    }
    return {field: header for field, header in chosen.items() if header}


def _confirm(
    files: list[UploadedFile],
    choices: object,
    run: Callable[..., list[Summary]],
    also: Sequence[UploadedFile] = (),
) -> None:
    """Show what `run(paths, preview=True)` would do, and do it on confirmation."""
    caller = session.home_caller()
    stored = key_of(
        list(list_imports(caller)), list_sectors(caller), [*list_centres(caller).values()]
    )
    # The buttons go by all of the files, so a click on an earlier preview imports nothing.
    key, basis = f"preview_{key_of(files, also)}", repr((choices, stored))
    place = st.empty()
    if st.session_state.get(key, [None])[0] != basis:
        with place, session.refusals():  # which also takes the earlier preview off the screen
            st.session_state.pop(key, None)
            with st.container(), st.spinner("Reading…"), on_disk(files) as paths:
                st.session_state[key] = basis, run(paths, preview=True)
        if key not in st.session_state:
            return
    with place.container(), session.refusals():
        summaries: list[Summary] = st.session_state[key][1]
        for summary in summaries:
            st.container(border=True).text(without_options("\n".join(summary.lines())))
        nothing_new, row = all(s.known for s in summaries), st.container(horizontal=True)
        offers: dict[str, dict[str, bool]] = {"Import": {}}
        if any(summary.earlier for summary in summaries):
            offers = {
                "Replace the earlier import": {"replace": True},
                "Keep both": {"replace": False},
            }
        for label, how in offers.items():
            if row.button(
                label,
                type="primary" if how.get("replace", True) else "secondary",
                disabled=nothing_new and not how.get("replace"),
                key=f"{label}_{key}",
            ):
                with st.spinner("Importing…"), on_disk(files) as paths:
                    run(paths, **how)
                st.session_state["imports_done"] = st.session_state.get("imports_done", 0) + 1
                session.done(f"Imported {', '.join(summary.name for summary in summaries)}.")
