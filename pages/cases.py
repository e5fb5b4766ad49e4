"""Cases: the stretches that people have marked on the Timeline, with their notes."""

from functools import partial

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.shell import address, session
from odm.ui.shell.address import Parameter
from odm.ui.shell.confirmation import confirm
from odm.ui.timeline.case_form import case_form
from odm.ui.timeline.position import stretch_link
from odm.workflows.base.names import file_stem
from odm.workflows.cases.cases import Case, Draft, edit_case, list_cases, remove_case
from odm.workflows.cases.export import case_html

PER_PAGE = 20
SEARCH, PAGE = Parameter("search", "search", str), Parameter("page", "page", int)


@st.dialog("Edit the case", width="medium")
def edit(case: Case) -> None:
    def save(draft: Draft) -> None:
        edit_case(caller, case, draft)
        session.done("Saved the case.")

    case_form(case.axis, case.draft, save)


def remove(case: Case) -> str:
    remove_case(caller, case)
    return f"Removed the case {case.draft.title}."


def search_for(text: str) -> None:
    SEARCH.set(text or None)
    PAGE.set(None)


def words_of(case: Case) -> str:
    return " ".join([case.draft.title, case.draft.note, case.sector_name, case.stretch]).casefold()


caller = session.caller()
title, search_box = st.columns([3, 2], vertical_alignment="bottom")
title.title("Cases", anchor=False)
if not (cases := list_cases(caller)):
    st.info("There are no cases yet. On the Timeline, zoom to a stretch and choose Mark a case.")
    st.stop()
with search_box:
    wanted = SEARCH.read() or ""
    address.show(st.text_input, "Search", wanted, search_for, placeholder="Words, sector or date")
cases = [c for c in cases if all(word in words_of(c) for word in wanted.casefold().split())]
if not cases:
    st.info("No case has all of these words.")
    st.stop()
pages = range(1, -(-len(cases) // PER_PAGE) + 1)
page = address.select(PAGE, "Page", pages, width=120) if len(pages) > 1 else PAGE.among(pages, 1)

user = caller.user()
for case in cases[(page - 1) * PER_PAGE : page * PER_PAGE]:
    draft = case.draft
    with st.container(border=True, key=f"case_{case.id}", gap="xsmall"):
        st.markdown(f"**{plain(draft.title)}**")
        gone = "" if case.sector else " This sector has been removed."
        st.caption(plain(f"{case.sector_name}, {case.stretch}. {case.byline}.{gone}"))
        if draft.note:
            st.text(draft.note)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button(
                "Export",
                partial(case_html, caller, case),
                f"case-{case.id}-{file_stem(draft.title)}.html",
                "text/html",
                key=f"export_{case.id}",
                icon=":material/download:",
                on_click="ignore",
            )
            if case.may_change(user):
                if st.button("Edit", key=f"edit_{case.id}"):
                    edit(case)
                if st.button("Remove", key=f"remove_{case.id}"):
                    question = f"Remove the case {draft.title}, with its note?"
                    confirm(question, "Yes, remove it", partial(remove, case))
            if case.sector:
                link = stretch_link(case.sector, draft.first_tick, draft.last_tick)
                st.page_link(
                    "pages/timeline.py",
                    label="Open on the Timeline",
                    icon=":material/timeline:",
                    query_params=link,
                )
