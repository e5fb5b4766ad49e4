"""The dashboard's sign-in gate and navigation. Start it with `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from odm.assets import ASSETS
from odm.ui.shell import session
from odm.ui.shell.gate import Gate
from odm.ui.shell.warm_up import warm_up
from odm.workflows.backfill.recent import follow_promotions


def page(file: str, title: str, icon: str) -> st.Page:
    return st.Page(f"pages/{file}.py", title=title, icon=f":material/{icon}:")


def main() -> None:
    logo = str(ASSETS / "logo.svg")
    st.set_page_config(page_icon=logo, layout="wide", initial_sidebar_state=210)
    st.logo(logo)
    pages = {
        "": [
            page("overview", "Overview", "dashboard"),
            page("timeline", "Timeline", "timeline"),
            page("cases", "Cases", "bookmark"),
            page("compare", "Compare", "compare_arrows"),
            page("plan", "Plan", "event_note"),
            page("embedding", "Embedding", "scatter_plot"),
            page("annotate", "Annotate", "how_to_vote"),
        ],
        "Centre": [page("account", "My account", "person")],
    }
    if session.home_caller().user().supervises:
        centre = [
            page("import", "Import", "upload"),
            page("configurations", "Configurations", "grid_view"),
            page("people", "People", "manage_accounts"),
        ]
        pages = {
            "": [*pages[""], page("teach", "Teach", "school")],
            "Centre": [*centre, *pages["Centre"]],
        }
    current = st.navigation(pages, expanded=True)
    session.sidebar()
    follow_promotions(session.caller())
    current.run()


# With a plain script, a page's own URL would run it without passing through `main`.
app = st.App(
    main, lifespan=warm_up, middleware=[Middleware(Gate)], on_script_error=session.show_error
)
