"""Typing and combining sectors, and adjusting a floor, separation minimum and excluded volumes."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from odm.airspace.sectors import Sector, Volume
from odm.sources.sectors.adjustments import Adjustments, parse_separation
from odm.sources.sectors.features import typed_floor_ft, typed_sector
from odm.sources.sectors.vertical_limits import spoken_limit
from odm.ui.drawing.text import plain
from odm.ui.shell import session
from odm.ui.shell.confirmation import confirm
from odm.workflows.base import sectors
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector


def ground_elevation(box: Any, key: str) -> str:
    hint = "For limits above ground: 390 ft"
    return str(box.text_input("Ground elevation", placeholder=hint, key=f"elevation_{key}"))


def typed(caller: Caller) -> None:
    redrawing = None
    with st.form("typed", border=False):
        left, right = st.columns([2, 1])
        name = left.text_input("Name")
        separation = right.text_input("Separation minimum", placeholder="3 NM if terminal, else 5")
        volume = _volume_boxes("typed", "Floor", "Ceiling", "Corners")
        if st.form_submit_button("Save the sector"):
            with session.refusals():
                sector, notes = typed_sector(name, *volume, separation)
                old = sectors.sector_named(caller, sector.name)
                if old and old.volumes and old.volumes != sector.volumes_json():
                    question = f"There is a sector {old.name} ({old.description}). Redraw it?"
                    redrawing = question, partial(_save, caller, sector, notes, old)
                else:
                    session.done(_save(caller, sector, notes))
    if redrawing:
        confirm(redrawing[0], "Yes, redraw it", redrawing[1])


def combining(caller: Caller) -> None:
    with st.form("combined", border=False):
        drawn = [sector.name for sector in sectors.list_sectors(caller) if sector.volumes]
        parts = st.multiselect("Positions worked as one", drawn)
        name = st.text_input("Name of the combination")
        if st.form_submit_button("Combine"):
            with session.refusals():
                sectors.combine_sectors(caller, name or "+".join(parts), parts)
                session.done("The combination is a sector now, beside its parts.")


def adjusting(caller: Caller, known: list[StoredSector]) -> None:
    drawn = {sector.name: sector for sector in known if sector.volumes and not sector.parts}
    if not drawn:
        st.info("Import or type a sector first.")
        return
    sector = drawn[st.selectbox("Sector to adjust", list(drawn), key="adjusting")]
    assert sector.airspace
    # Boxes belong to the sector as it is now, so that nothing typed for another is saved to it.
    now, key = Adjustments.of(sector.airspace), f"{sector.id}_{sector.airspace.digest}"
    st.text(f"Now {sector.description}.")
    with st.form(f"adjust_{key}", border=False):
        boxes = st.columns(3)
        shown = "" if now.floor_ft is None else spoken_limit(now.floor_ft)
        floor = boxes[0].text_input("New floor", shown, placeholder="As drawn", key=f"floor_{key}")
        separation = boxes[1].text_input(
            "New separation minimum",
            f"{now.separation_nm:g} NM" if now.separation_nm else "",
            placeholder=f"{sector.airspace.usual_separation_nm:g} NM",
            key=f"separation_{key}",
        )
        elevation = ground_elevation(boxes[2], key)
        if st.form_submit_button("Save floor and minimum"):
            with session.refusals():
                wanted = Adjustments(
                    typed_floor_ft(floor, elevation) if floor.strip() else None,
                    parse_separation(separation) if separation.strip() else None,
                    now.excluded,
                )
                session.done(_adjust(caller, sector, wanted))
    _excluding(caller, sector, now, key)


def _excluding(caller: Caller, sector: StoredSector, now: Adjustments, key: str) -> None:
    st.markdown("**Excluded volumes**, such as a tower's zone. Flights in them do not count.")
    for number, hole in enumerate(now.excluded):
        row = st.container(horizontal=True, vertical_alignment="center")
        row.caption(plain(_described(hole)), width="content")
        if row.button("Remove", key=f"include_{key}_{number}"):
            wanted = replace(now, excluded=tuple(h for h in now.excluded if h != hole))
            question = f"Count the flights in {_described(hole)} for {sector.name} again?"
            confirm(question, "Yes, count them", partial(_adjust, caller, sector, wanted))
    with st.form(f"exclude_{key}", border=False):
        volume = _volume_boxes(f"excluded_{key}", "Its floor", "Its ceiling", "Its corners")
        if st.form_submit_button("Exclude this volume"):
            with session.refusals():
                holes = now.excluded + typed_sector(sector.name, *volume)[0].volumes
                session.done(_adjust(caller, sector, replace(now, excluded=holes)))


def _volume_boxes(key: str, lower: str, upper: str, outline: str) -> tuple[str, str, str, str]:
    boxes = st.columns(3)
    floor = boxes[0].text_input(lower, placeholder="FL245, GND or 2500 ft", key=f"floor_{key}")
    ceiling = boxes[1].text_input(upper, placeholder="FL660 or UNL", key=f"ceiling_{key}")
    elevation = ground_elevation(boxes[2], key)
    corners = st.text_area(
        f"{outline}, one a line, latitude first",
        placeholder="46.05, 6.35\n473300N 0065400E\n…",
        key=f"corners_{key}",
    )
    return corners, floor, ceiling, elevation


def _described(hole: Volume) -> str:
    middle = hole.outline.centroid
    longitude = (middle.x + 180) % 360 - 180
    place = f"{abs(middle.y):.2f}°{'NS'[middle.y < 0]} {abs(longitude):.2f}°{'EW'[longitude < 0]}"
    return f"{sectors.spoken_limits(hole)} around {place}"


def _adjust(caller: Caller, sector: StoredSector, wanted: Adjustments) -> str:
    sectors.adjust_sector(caller, sector, wanted)
    return f"Adjusted {sector.name}."


def _save(
    caller: Caller, sector: Sector, notes: list[str], instead_of: StoredSector | None = None
) -> str:
    if instead_of:
        sectors.require_unchanged(caller, instead_of)
    return " ".join([*sectors.save_sectors(caller, [sector]), *notes])
