"""My account: one's own votes and record, which nobody else sees, and one's password."""

import streamlit as st

from odm.ui.shell import session
from odm.ui.voting.own_votes import past_votes
from odm.words import plural
from odm.workflows.base.accounts import change_own_password
from odm.workflows.base.caller import LOCAL
from odm.workflows.voting.consensus import MIN_SHARED, own_record

caller = session.caller()
record = own_record(caller)
st.title("My account", anchor=False)
st.caption("Only you can see these figures and this list.")

votes, agreement, bias = st.columns(3)
votes.metric("Scenes rated", f"{record.votes:,}")
if record.agreement is None or record.bias is None:
    st.info(
        f"Once colleagues have rated {MIN_SHARED} of your scenes, you can compare your view with "
        f"theirs here. So far they have rated {record.shared}."
    )
else:
    shared = f"Against the middle of your colleagues' votes, on {plural(record.shared, 'scene')}."
    agreement.metric("You agree with colleagues", f"{record.agreement:.0%}", help=shared)
    direction = "higher" if record.bias >= 0 else "lower"
    bias.metric("On average you rate", f"{abs(record.bias):.2f} levels {direction}", help=shared)

st.subheader("My votes", anchor=False)
past_votes(caller)

if caller.user() != LOCAL:
    st.subheader("My password", anchor=False)
    with st.form("password", clear_on_submit=True, width=420):
        current = st.text_input(
            "Current password", type="password", autocomplete="current-password"
        )
        new = st.text_input("New password", type="password")
        if st.form_submit_button("Change my password"):
            with session.refusals():
                change_own_password(caller, current, new)
                session.done("Changed. You are signed out everywhere else.")
