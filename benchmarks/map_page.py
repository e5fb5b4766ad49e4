"""The Embedding page in a real browser: its speed with 50,000 scenes, and five users at once.

python -m benchmarks map_page [speed] [crowd]
"""

import shutil
import sys
import time
from contextlib import ExitStack

import numpy as np
from sqlalchemy import select

from benchmarks.data import OUT
from odm.learning.settings import Settings
from odm.sources.demo import demo_reports, demo_sectors
from odm.sources.tracks.formats import Recording
from odm.store.schema import Job
from odm.store.workspace import Workspace
from odm.times import DAY_S, utc
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import days_of, list_sectors, save_sectors
from odm.workflows.ingest.imports import add_recordings, list_imports
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach.datasets import build_dataset
from odm.workflows.teach.training import train_model
from tests.centre import PASSWORD, furnish, signed_in, write_formula_votes
from tests.dashboard import Server, chromium, new_page, settle, sign_in, visit
from tests.maps import lasso, mapped_scenes_of

DAYS, USERS = 9, 5
SCHEMES = ["Sector", "Cluster", "Time of day", "Traffic pattern", "Predicted level"]
LASSOS = [(0.05, 0.6), (0.4, 0.95), (0.1, 0.5), (0.3, 0.9), (0.15, 0.95), (0.5, 0.9)]

BARE_PAGE = f"""
import numpy as np, plotly.graph_objects as go, streamlit as st
st.set_page_config(layout="wide")
st.title("Bare")
scheme = st.selectbox("Colour by", {SCHEMES[::-1]})
x, y = np.load("places.npy").T
colour = np.random.default_rng(len(scheme)).integers(5, size=len(x))
points = go.Scattergl(x=x, y=y, name=scheme, mode="markers", marker=dict(color=colour, size=3))
figure = go.Figure(points, dict(dragmode="lasso"))
event = st.plotly_chart(figure, key="chart", on_select="rerun")
st.html(f"<p class='answer'>{{len(event.selection.points)}}</p>")
"""

# From the release of the mouse button until each reading has changed, and that frame is drawn.
STOPWATCH = """readings => {
  const hosts = () => [...document.querySelectorAll(".stBidiComponent *")].map(n => n.shadowRoot);
  const find = selector =>
    [document, ...hosts()].map(root => root?.querySelector(selector)).find(Boolean);
  const read = ([selector, path]) =>
    path.split(".").reduce((value, name) => value?.[name], find(selector));
  const before = readings.map(read);
  window.elapsed = new Promise(done => addEventListener("pointerup", () => {
    const start = performance.now();
    const poll = () => readings.every((r, i) => ![before[i], undefined].includes(read(r)))
      ? requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)))
      : performance.now() - start > 60000 ? done(null) : setTimeout(poll, 8);
    poll();
  }, { once: true, capture: true }));
}"""
OUR_COLOUR = [(".legend", "textContent"), (".map", "dataset.painted")]
OUR_SELECTION = [
    (".map", "dataset.lit"),
    (".odm-selection", "textContent"),
    (".thumbnails", "textContent"),
]
BARE_COLOUR = [(".js-plotly-plot", "_fullData.0.name")]
BARE_SELECTION = [(".answer", "textContent")]


def stocked():
    """The demo's centre on nine days, each without a different tenth of its aircraft."""
    caller = Caller.at_terminal(Workspace(OUT / "map-speed"))
    save_sectors(caller, demo_sectors()[:4])
    reports = demo_reports()
    aircraft = reports["icao24"].factorize()[0]
    for back in range(len(list_imports(caller)), DAYS):
        kept = reports[np.random.default_rng(back).random(aircraft.max() + 1)[aircraft] > 0.1]
        moved = kept.assign(time_ms=kept["time_ms"] - back * DAY_S * 1000)
        recording = Recording("simulated", len(moved), {}, [], moved, np.empty(0, np.int64))
        add_recordings(caller, [(f"day {back}", recording)])
    return caller


def timed_ms(page, readings, act):
    page.wait_for_timeout(500)
    page.evaluate(STOPWATCH, readings)
    act()
    if (elapsed := page.evaluate("window.elapsed")) is None:
        raise RuntimeError(f"nothing changed in {readings}")
    settle(page)
    return elapsed


def colour_ms(page, readings, scheme):
    page.get_by_role("combobox", name="Colour by").click()
    return timed_ms(page, readings, page.get_by_role("option", name=scheme).click)


def selection_ms(page, readings, area, corners):
    lasso(page, *corners, area=area, release=False)
    return timed_ms(page, readings, page.mouse.up)


def measure_speed(browser):
    caller, folder = stocked(), OUT / "bare-map"
    scenes = mapped_scenes_of(caller).scenes
    folder.mkdir(exist_ok=True)
    np.save(folder / "places.npy", scenes[["x", "y"]].to_numpy())
    (folder / "bare.py").write_text(BARE_PAGE)
    first_day = utc(days_of(caller, list_sectors(caller)[0])[0] * DAY_S)
    local = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    with ExitStack() as stack:
        root, ours, bare = (
            caller.workspace.root,
            new_page(browser, hurried=True),
            new_page(browser, hurried=True),
        )
        visit(ours, f"{stack.enter_context(Server(root)).url}/embedding?from={first_day:%Y-%m-%d}")
        ours.locator(f'.map[data-points="{len(scenes)}"]').wait_for()
        visit(bare, stack.enter_context(Server(root, *local, script="bare.py", cwd=folder)).url)
        times = {
            "Changing the colour": [
                (colour_ms(ours, OUR_COLOUR, scheme), colour_ms(bare, BARE_COLOUR, scheme))
                for scheme in 2 * SCHEMES
            ],
            "A lasso": [
                (
                    selection_ms(ours, OUR_SELECTION, ".stage", corners),
                    selection_ms(bare, BARE_SELECTION, ".nsewdrag", corners),
                )
                for corners in 2 * LASSOS
            ],
        }
    print(f"| {len(scenes):,} scenes | Embedding page | Bare page | Ratio |\n|---|---|---|---|")
    for action, pairs in times.items():
        own, plain = np.median(pairs, axis=0)
        print(f"| {action} | {own:.0f} ms | {plain:.0f} ms | {own / plain:.2f} |")


def measure_crowd(browser):
    root = OUT / "map-crowd"
    shutil.rmtree(root, ignore_errors=True)
    caller = furnish(Caller.at_terminal(Workspace(root)))
    import_votes(caller, write_formula_votes(caller, root / "votes.csv"), simulated=True)
    build_dataset(caller, "set")
    train_model(caller, "set", "new", Settings())
    signed_in(caller, "chief", "supervisor")
    pages = [new_page(browser, hurried=True) for _ in range(USERS)]
    with Server(root) as server:
        for number, page in enumerate(pages):
            signed_in(caller, f"controller-{number}")
            sign_in(page, server.url, f"controller-{number}", PASSWORD)
        start = time.perf_counter()
        for page in pages:
            page.evaluate("url => { location.href = url }", f"{server.url}/embedding?model=new")
        for page in pages:
            page.locator(".map[data-points]").wait_for(timeout=600_000)
        elapsed = time.perf_counter() - start
        errors = sum(page.get_by_test_id("stAlertContentError").count() for page in pages)
        alive = server.process.poll() is None
    with caller.workspace.read() as db:
        fits = db.scalars(select(Job.state)).all()
    print(
        f"{USERS} users had the map after {elapsed:.0f} s. Fits: {len(fits)} ({', '.join(fits)}). "
        f"Errors on their pages: {errors}. The server {'still runs' if alive else 'crashed'}."
    )


if __name__ == "__main__":
    parts = {"speed": measure_speed, "crowd": measure_crowd}
    with chromium() as launched:
        for part in sys.argv[1:] or parts:
            parts[part](launched)
