"""People: accounts, and the audit log."""

import pandas as pd
import streamlit as st

from odm.errors import Refusal
from odm.times import spoken
from odm.ui.shell import session
from odm.ui.shell.choices import steady_select
from odm.workflows.base import accounts
from odm.workflows.base.caller import ROLES, SUPERVISOR, audit_log

caller = session.caller()
people = {account.name: account for account in accounts.list_accounts(caller)}
st.title("People", anchor=False)
if not people:
    st.info(
        "This workspace has no accounts, so it serves only you, on this computer. Create your own "
        "supervisor account first. From then on everybody signs in."
    )

adding, changing = st.columns(2)
with adding.form("add", clear_on_submit=True):
    st.subheader("Add a person" if people else "The first supervisor", anchor=False)
    name = st.text_input("Name", autocomplete="off")
    role = (
        st.radio("Role", ROLES, format_func=str.capitalize, horizontal=True)
        if people
        else SUPERVISOR
    )
    hint = f"At least {accounts.MIN_PASSWORD} characters"
    password = st.text_input("Password", type="password", placeholder=hint)
    repeated = password if people else st.text_input("Password again", type="password")
    if st.form_submit_button("Create the account", type="primary"):
        with session.refusals():
            if password != repeated:
                raise Refusal("The two passwords differ.")
            session.done(
                f"Created the account {accounts.add_account(caller, name, role, password)}."
            )

if people:
    with changing.container(border=True):
        st.subheader("Change an account", anchor=False)
        labels = {n: f"{n} ({a.role if a.active else 'deactivated'})" for n, a in people.items()}
        account = people[steady_select("Account", labels)]
        saves = st.session_state.get("account_saves", 0)  # a new form has an empty password box
        with st.form(f"change_{account.id}_{saves}", border=False):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                role = st.radio(
                    "Its role", ROLES, ROLES.index(account.role), str.capitalize, horizontal=True
                )
                active = st.checkbox("May sign in", account.active)
            password = st.text_input("New password", type="password", placeholder="Unchanged")
            if st.form_submit_button("Save"):
                with session.refusals():
                    accounts.change_account(
                        caller, account.name, role=role, active=active, password=password
                    )
                    st.session_state["account_saves"] = saves + 1
                    session.done(f"Saved {account.name}.")

if entries := audit_log(caller):
    st.subheader("Audit log", anchor=False)
    rows = [{"When": spoken(e.created_s), "Who": e.actor, "What": e.action} for e in entries]
    st.dataframe(pd.DataFrame(rows), hide_index=True)
