"""The commands and pages on the demo's centre with one day stored, and with ten.

Each day brings its own simulated flights, as many plans, and 300 scenes with three votes made from
the starter's formula. Commands are timed as whole processes, and pages until they are drawn.
"""

import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.processes import odm
from odm.airspace.trajectories import numbered_flights, thinned
from odm.assets import ASSETS
from odm.sources.demo import DEMO_START_S, demo_reports
from odm.times import DAY_S, iso
from tests.dashboard import Server, chromium, new_page, visit

SIZES = 1, 10
SCENES_A_DAY = 300
PAGES = "", "timeline", "plan", "compare", "cases", "annotate", "teach", "import", "embedding"
CONFIGURATIONS = "DEMO;ONE;ALL\n"


def write_days(folder: Path, days: int) -> None:
    tracks, plans = [], []
    for day in range(days):
        reports = demo_reports(day)
        reports = reports.assign(time_ms=reports["time_ms"] + 1000 * DAY_S * day)
        points = numbered_flights(thinned(reports, 120))
        tracks.append(reports)
        plans.append(points.assign(icao24=f"{day}-" + points.pop("flight").astype(str)))
    for name, parts in (("tracks", tracks), ("plans", plans)):
        table = pd.concat(parts)
        table["timestamp"] = pd.to_datetime(table.pop("time_ms"), unit="ms", utc=True)
        table.to_parquet(folder / f"{name}.parquet", index=False)


def write_labels(folder: Path, days: int) -> list[str]:
    """Votes and configurations, from the timeline. Returns the sectors' names."""
    levels = pd.read_csv(folder / "levels.csv").dropna(subset="level")
    scenes = levels.sample(SCENES_A_DAY * days, random_state=0)[["sector", "time", "level"]]
    votes = pd.concat(scenes.assign(rater=f"formula-{number}") for number in range(3))
    votes.astype({"level": int}).to_csv(folder / "votes.csv", index=False)
    names = sorted(set(levels["sector"]))
    split = "".join(f"DEMO;SPLIT;{name}\n" for name in names)
    (folder / "demo.cfg").write_text(CONFIGURATIONS + split)
    return names


def commands_s(folder: Path, days: int) -> dict[str, float]:
    found, workspace = {}, folder / "workspace"
    period = "--from", iso(DEMO_START_S), "--to", iso(DEMO_START_S + days * DAY_S - 60)

    def run(name: str, *arguments: object, home: Path = workspace, **options: Path) -> None:
        found[f"odm {name}"] = odm(home, *name.split(), *arguments, **options).seconds

    write_days(folder, days)
    odm(workspace, "import", "sectors", ASSETS / "demo.geojson")
    run("import tracks", folder / "tracks.parquet")
    run("import plans", folder / "plans.parquet")
    run("timeline", output=folder / "levels.csv")
    run("timeline --format json")
    run("timeline --planned")
    odm(workspace, "sector", "combine", *write_labels(folder, days), "--name", "ALL")
    odm(workspace, "import", "configurations", folder / "demo.cfg")
    run("assess")
    run("scheme", *period)
    run("report", *period, folder / "report.html")
    run("import votes", folder / "votes.csv", "--simulated")
    run("dataset build", "set")
    run("train", "set", "--name", "model")
    run("evaluate", "model", "set")
    run("dataset export", "set", folder / "set")
    run("backup", folder / "backup.zip")
    run("check")
    run("restore", folder / "backup.zip", home=folder / "copy")
    return found


def pages_s(folder: Path) -> dict[str, float]:
    found = {}
    with chromium() as browser, Server(folder / "workspace") as server:
        page = new_page(browser, hurried=True)
        visit(page, f"{server.url}/account")
        for path in PAGES:
            for when in ("first", "again"):
                start = time.perf_counter()
                visit(page, f"{server.url}/{path}")
                found[f"{path.title() or 'Overview'}, {when}"] = time.perf_counter() - start
                if page.get_by_test_id("stAlertContentError").count():
                    raise RuntimeError(f"/{path} shows an error")
    return found


def measured(days: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary:
        return commands_s(Path(temporary), days) | pages_s(Path(temporary))


if __name__ == "__main__":
    table = pd.DataFrame({f"{days} days, s": measured(days) for days in SIZES})
    print(table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0]).round(1).to_string())
