"""A job's progress, redrawn every second while it runs."""

from collections.abc import Callable

import streamlit as st

from odm.store.schema import Job
from odm.ui.drawing.text import plain
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller


@st.fragment(run_every=1)
def follow_job(caller: Caller, key: str, extra: Callable[[Job], None] | None = None) -> None:
    """Call it while the job with this key runs. When that ends, the whole page is redrawn."""
    job = jobs.latest(caller, key)
    if job is None or job.state != jobs.RUNNING:
        st.rerun()
    st.progress(min(job.fraction, 1.0), plain(f"{job.title}: {job.message or 'starting'}"))
    if extra:
        extra(job)
