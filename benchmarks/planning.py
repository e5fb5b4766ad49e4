"""A day's advice for 12 elementary sectors and 200 configurations, timed against the Overview.

Levels are assessed beforehand, and the Overview shows the same centre with its opening scheme.
"""

import time
import timeit
from itertools import product
from statistics import median

import numpy as np
import shapely

from benchmarks.data import OUT
from benchmarks.pages import READY, opening_s
from odm.airspace.sectors import Sector, Volume
from odm.sources.demo import DEMO_START_S, demo_reports, demo_sectors
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import (
    Configuration,
    list_centres,
    store_configurations,
)
from odm.workflows.base.openings import store_openings
from odm.workflows.base.sectors import combine_sectors, list_sectors, save_sectors
from odm.workflows.ingest.demo import simulated
from odm.workflows.ingest.imports import add_recordings
from odm.workflows.plan.day import plan_day
from odm.workflows.plan.saved import Basis
from tests.dashboard import Server, chromium, new_page, settle, visit

CONFIGURATIONS, ROUNDS, MENU_ROUNDS = 200, 3, 11
PAST = Basis("past", DEMO_START_S // DAY_S)
PAGES = ("Overview", "Plan")


def ways(names):
    """To work a block: as one, or each half in any of its ways. A block of three is a row."""
    if len(names) == 3:
        return [[names], [names[:1], names[1:]], [names[:2], names[2:]], [(n,) for n in names]]
    halves = map(ways, (names[: len(names) // 2], names[len(names) // 2 :]))
    return [[names], *(one + other for one, other in product(*halves))]


def stocked():
    """The demo's airspace cut three by two, in two layers, with the demo's traffic."""
    caller = Caller.at_terminal(Workspace(OUT / "planning"))
    if not list_sectors(caller):
        outlines = [volume.outline for sector in demo_sectors() for volume in sector.volumes]
        west, south, east, north = shapely.total_bounds(outlines)
        x, y = np.linspace(west, east, 4), np.linspace(south, north, 3)
        sectors = [
            Sector(f"{layer}{j}{i}", (Volume(shapely.box(x[i], y[j], x[i + 1], y[j + 1]), *ft),))
            for layer, ft in (("L", (24_500, 35_500)), ("U", (35_500, 66_000)))
            for j, i in product(range(2), range(3))
        ]
        save_sectors(caller, sectors)
        add_recordings(caller, [("demo", simulated(demo_reports()))])
        every = ways(tuple(sector.name for sector in sectors))
        chosen = [every[i] for i in np.linspace(0, len(every) - 1, CONFIGURATIONS).astype(int)]
        for parts in {parts for way in chosen for parts in way if len(parts) > 1}:
            combine_sectors(caller, "+".join(parts), parts)
        with caller.workspace.write() as db:
            own = [tuple(map("+".join, way)) for way in chosen]
            store_configurations(db, [Configuration("", f"C{i}", s) for i, s in enumerate(own)])
        scheme = plan_day(caller, list_centres(caller)[""], PAST).advised.scheme
        with caller.workspace.write() as db:
            store_openings(db, scheme)
    return caller


def main():
    caller = stocked()
    centre = list_centres(caller)[""]
    print(f"{len(centre.sectors)} sectors, {len(centre.usable)} configurations")
    first, later, by_menu = ({name: [] for name in PAGES} for _ in range(3))
    with chromium() as browser:
        for _, name in product(range(ROUNDS), PAGES):
            with Server(caller.workspace.root) as server:
                first[name].append(opening_s(browser, server, name))
                later[name].append(opening_s(browser, server, name))
        with Server(caller.workspace.root) as server:
            visit(page := new_page(browser, hurried=True), f"{server.url}/account")
            for _, name in product(range(MENU_ROUNDS), PAGES):
                start = time.perf_counter()
                page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
                page.locator(READY[name][1]).first.wait_for(state="attached")
                by_menu[name].append(time.perf_counter() - start)
                settle(page)
    print("| Visit | Overview | Plan | Ratio |\n|---|---|---|---|")
    for how, times in (
        ("First after a start", first),
        ("Later", later),
        ("From the menu", by_menu),
    ):
        overview, plan = map(median, times.values())
        print(f"| {how} | {overview:.2f} s | {plan:.2f} s | {plan / overview:.2f} |")
    alone = median(timeit.repeat(lambda: plan_day(caller, centre, PAST), number=1, repeat=11))
    print(f"| The advice alone | {overview:.2f} s | {alone:.2f} s | {alone / overview:.2f} |")


if __name__ == "__main__":
    main()
