"""The first start, and the Timeline with 30 sectors and 30 days stored, in a real browser.

python -m benchmarks pages [start] [click]

`click` times a step to the next minute, and a click on the chart far from the last one.
"""

import shutil
import sys
import time
from contextlib import ExitStack
from statistics import median

import numpy as np
import shapely

from benchmarks.data import OUT
from odm.airspace.sectors import Sector, Volume
from odm.imaging.encoding import ENCODING
from odm.sources.demo import DEMO_START_S, demo_reports, demo_sectors
from odm.sources.tracks.formats import Recording
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.assessment import assess_day
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import model_for
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.imports import add_recordings, list_imports
from tests.dashboard import Server, chromium, new_page, settle, visit

DAYS = 30
ROUNDS, CLICKS = 3, 15
READY = {
    "Overview": ("", ".board .strip"),
    "Plan": ("plan", ".odm-plan .block"),
}

BARE_PAGE = """
import numpy as np, plotly.graph_objects as go, streamlit as st
st.set_page_config(layout="wide")
st.title("Bare")
points = go.Scatter(x=np.arange(1440), y=np.arange(1440) // 20 % 5 + 1, mode="markers")
figure = go.Figure(points, {"hovermode": "x"})
event = st.plotly_chart(figure, key="chart", on_select="rerun", selection_mode="points")
st.html(f"<p class='answer'>{[point['x'] for point in event.selection.points]}</p>")
"""

# From the release of the mouse button until every one of the selectors shows something new.
STOPWATCH = """selectors => {
  const find = (root, selector) => root.querySelector(selector) ?? [...root.querySelectorAll("*")]
    .filter(node => node.shadowRoot).map(node => find(node.shadowRoot, selector)).find(Boolean);
  const nodes = selectors.map(selector => find(document, selector));
  const read = i =>
    (nodes[i]?.isConnected ? nodes[i] : nodes[i] = find(document, selectors[i]))?.innerHTML;
  const before = selectors.map((_, i) => read(i));
  window.elapsed = new Promise(done => document.addEventListener("mouseup", () => {
    const start = performance.now();
    const poll = () => before.every((old, i) => read(i) && read(i) !== old)
      ? done(performance.now() - start)
      : performance.now() - start > 20000 ? done(null) : setTimeout(poll, 4);
    poll();
  }, { once: true, capture: true }));
}"""


def grid_of_sectors():
    """The demo's airspace cut five by three, in two layers."""
    outlines = [volume.outline for sector in demo_sectors() for volume in sector.volumes]
    west, south, east, north = shapely.total_bounds(outlines)
    x, y = np.linspace(west, east, 6), np.linspace(south, north, 4)
    return [
        Sector(
            f"{layer}{i + 1}{j + 1}",
            (Volume(shapely.box(x[i], y[j], x[i + 1], y[j + 1]), floor_ft, ceiling_ft),),
        )
        for layer, floor_ft, ceiling_ft in (("L", 24_500, 35_500), ("U", 35_500, 66_000))
        for i in range(5)
        for j in range(3)
    ]


def stocked(days):
    """The demo's traffic on each of the days. A page that touched another would assess it."""
    caller = Caller.at_terminal(Workspace(OUT / f"pages-{days}"))
    save_sectors(caller, grid_of_sectors())
    reports, known = demo_reports(), len(list_imports(caller))
    for back in range(days):
        if back >= known:
            moved = reports.assign(time_ms=reports["time_ms"] - back * DAY_S * 1000)
            recording = Recording("simulated", len(moved), {}, [], moved, np.empty(0, np.int64))
            add_recordings(caller, [(f"day {back}", recording)])
    assess_day(caller, list_sectors(caller), DEMO_START_S // DAY_S, model_for(caller, ENCODING))
    return caller.workspace.root


def opening_s(browser, server, name):
    path, ready = READY[name]
    page = new_page(browser, hurried=True)
    start = time.perf_counter()
    page.goto(f"{server.url}/{path}")
    page.locator(ready).first.wait_for(state="attached")
    elapsed = time.perf_counter() - start
    page.context.close()
    return elapsed


def click_ms(page, target, share, selectors):
    box = page.locator(target).first.bounding_box()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + 0.85 * box["height"], steps=3)
    page.wait_for_timeout(400)
    page.evaluate(STOPWATCH, selectors)
    page.mouse.down()
    page.mouse.up()
    elapsed = page.evaluate("window.elapsed")
    if elapsed is None:
        raise RuntimeError(f"a click did not change {selectors}")
    settle(page)
    return elapsed


def measure_start(browser):
    """From a server that has just come up on an empty workspace, and on one that has its demo."""
    root, times = OUT / "first-start", ([], [])
    for _ in range(ROUNDS):
        shutil.rmtree(root, ignore_errors=True)
        for of_kind in times:
            with Server(root) as server:
                of_kind.append(opening_s(browser, server, "Overview"))
    first, later = map(median, times)
    print(f"The demo: first start {first:.2f} s, later starts {later:.2f} s, {first / later:.2f}×")


def measure_click(browser):
    root, folder = stocked(DAYS), OUT / "bare"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "bare.py").write_text(BARE_PAGE)
    local = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    with ExitStack() as stack:
        ours = stack.enter_context(Server(root))
        bare = stack.enter_context(Server(root, *local, script="bare.py", cwd=folder))
        page, bare_page = new_page(browser, hurried=True), new_page(browser, hurried=True)
        visit(page, f"{ours.url}/timeline?sector=U32")
        visit(bare_page, bare.url)
        scene = [".odm-headline", ".radar > svg"]
        times = [
            [
                click_ms(page, ".chart .band", share, scene),
                click_ms(page, "[aria-label=Later]", 0.5, scene),
                click_ms(bare_page, ".js-plotly-plot .nsewdrag", share, [".answer"]),
            ]
            for share in np.linspace(0.25, 0.8, CLICKS)
        ]
    *timeline, plain = np.median(times, axis=0)
    for name, ms in zip(("A click on the chart", "A step"), timeline, strict=True):
        print(f"{name}: Timeline {ms:.0f} ms, bare page {plain:.0f} ms, {ms / plain:.2f}×")


if __name__ == "__main__":
    parts = {"start": measure_start, "click": measure_click}
    with chromium() as launched:
        for part in sys.argv[1:] or parts:
            parts[part](launched)
