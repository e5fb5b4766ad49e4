"""Import: bring in sectors, recordings, plans, images and votes, and remove what was wrong."""

from functools import partial

import streamlit as st

from odm.ui.importing import forms, sector_forms
from odm.ui.importing.frame_editor import LINKED, frame_editor
from odm.ui.shell import session
from odm.ui.shell.confirmation import confirm
from odm.workflows.base import sectors
from odm.workflows.ingest import imports, removal, samples

caller = session.home_caller()


def remove_sector(sector: sectors.StoredSector) -> str:
    sectors.require_unchanged(caller, sector)
    removal.remove_sector(caller, sector.name)
    return f"Removed {sector.name}."


def remove_import(number: int, name: str) -> str:
    removal.remove_import(caller, number)
    return f"Removed {name}."


stored, known = imports.list_imports(caller), sectors.list_sectors(caller)
st.title("Import", anchor=False)
if st.session_state["in_demo"]:
    st.caption("What you import goes to your own workspace, never into the demo.")

if LINKED.texts:
    st.session_state.setdefault("import_tab", "Images")
labels = ["Sectors", "Tracks", "Plans", "Configurations", "Images", "Votes", "In the workspace"]
sectors_tab, tracks_tab, plans_tab, configurations_tab, images_tab, votes_tab, stored_tab = st.tabs(
    labels, key="import_tab", on_change="rerun"
)

with sectors_tab:
    with st.container():  # so that a preview does not move, and so close, what is below it
        forms.sectors(caller)
    with st.expander("Type a sector"):
        sector_forms.typed(caller)
    with st.expander(
        "Adjust a sector: floor, separation minimum and excluded volumes", key="adjust"
    ):
        sector_forms.adjusting(caller, known)
    with st.expander("Combine sectors"):
        sector_forms.combining(caller)

with tracks_tab:
    forms.tracks(caller)
    with st.expander("No recording at hand? Try a real day over Switzerland"):
        st.text(samples.TERMS)
        if st.button("Download and import it"):
            with session.refusals(), st.spinner("Downloading…"):
                session.done(samples.import_switzerland(caller).lines()[0])

with plans_tab:
    forms.plans(caller)

with configurations_tab:
    forms.configurations(caller)

with images_tab:
    forms.images(caller)
    if images_tab.open:
        frame_editor(caller)

with votes_tab:
    forms.votes(caller)

with stored_tab:
    if not (stored or known):
        st.info("Nothing yet. Start with your sectors, then add tracks.")
        st.stop()
    st.caption("Votes cast here and training sets keep their own scenes, and cases their notes.")
    left, right = st.columns(2)
    if known:
        by_label = {f"{s.name} ({s.description})": s for s in known}
        chosen = by_label[left.selectbox(f"Sectors ({len(known)})", list(by_label))]
        if left.button("Remove this sector", key=f"remove_{chosen.id}"):
            question = f"Remove the sector {chosen.name} ({chosen.description})?"
            question = " ".join([question, *removal.consequences(caller, chosen.name)])
            confirm(question, "Yes, remove it", partial(remove_sector, chosen))
    if stored:
        titles = {number: f"{number}: {summary.name}" for number, summary in stored.items()}
        number = right.selectbox(
            f"Imports ({len(stored)})", list(titles)[::-1], format_func=titles.__getitem__
        )
        right.text("\n".join(stored[number].lines()))
        if right.button("Remove this import", key=f"discard_{number}"):
            question = f"Remove import {titles[number]}, with all that it brought?"
            confirm(question, "Yes, remove it", partial(remove_import, number, stored[number].name))
