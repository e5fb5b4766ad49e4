"""From key press to next scene in Chromium, beside a bare Streamlit button's round trip."""

import statistics
import tempfile
from pathlib import Path

from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from odm.workflows.voting.campaigns import start_campaign
from tests.centre import PASSWORD, START_S, furnish, signed_in
from tests.dashboard import Server, chromium, new_page, sign_in, visit

PRESSES = 60
BARE = """
import streamlit as st
st.title("Bare")
if st.button("Press"):
    st.session_state.presses = st.session_state.get("presses", 0) + 1
st.text(st.session_state.get("presses", 0))
"""
# Timed in the page: from the event until the frame in which the answer is drawn.
ROUND_TRIP = """async (element, voting) => {
  const text = () => document.querySelector('[data-testid=stText]').textContent;
  const shown = () => voting ? element.dataset.token : text();
  const before = shown(), start = performance.now();
  voting ? dispatchEvent(new KeyboardEvent("keydown", {key: "3"})) : element.click();
  while (shown() === before) {
    if (performance.now() - start > 60000) throw new Error("no answer came");
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - start;
}"""


def main(folder: Path) -> None:
    caller = furnish(Caller.at_terminal(Workspace(folder / "workspace")), end_s=START_S + 16 * 3600)
    signed_in(caller, "controller-1")
    start_campaign(caller, "benchmark", ["AVALON", "BRIGADOON"], 300, seed=0)
    (folder / "bare.py").write_text(BARE)
    with (
        Server(caller.home.root) as app,
        Server(caller.home.root, script=folder / "bare.py") as bare,
        chromium() as browser,
    ):
        ours, theirs = new_page(browser, hurried=True), new_page(browser, hurried=True)
        sign_in(ours, f"{app.url}/annotate", "controller-1", PASSWORD)
        visit(theirs, bare.url)
        votes, clicks = [], []
        for _ in range(PRESSES):
            votes.append(ours.locator(".ballot").evaluate(ROUND_TRIP, True))
            ours.wait_for_timeout(300)
            clicks.append(theirs.get_by_role("button", name="Press").evaluate(ROUND_TRIP, False))
            theirs.wait_for_timeout(300)
    vote, click = statistics.median(votes), statistics.median(clicks)
    print(f"Vote {vote:.0f} ms, bare button {click:.0f} ms: {vote / click:.2f} times (medians)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
