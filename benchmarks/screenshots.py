"""The docs' screenshots, all of the demo, written to docs/images."""

import tempfile
from pathlib import Path

from benchmarks.data import ROOT
from odm.learning.settings import Settings
from odm.sources.demo import DEMO_START_S
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.demo import open_demo
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach.datasets import build_dataset
from odm.workflows.teach.training import train_model
from tests.centre import write_formula_votes
from tests.dashboard import Server, chromium, new_page, press_for_next, ready_ballot, visit


def main(folder: Path) -> None:
    demo = Caller.at_terminal(open_demo(Workspace(folder / "workspace")))
    daytime = range(DEMO_START_S + DAY_S // 5, DEMO_START_S + 4 * DAY_S // 5, 14 * 60)
    import_votes(demo, write_formula_votes(demo, folder / "votes.csv", daytime), simulated=True)
    build_dataset(demo, "set-1")
    train_model(demo, "set-1", "model-1", Settings())
    with Server(folder / "workspace") as server, chromium() as browser:
        page = new_page(browser, hurried=True)
        for name in ("overview", "timeline", "plan", "embedding", "annotate", "teach"):
            visit(page, f"{server.url}/{name.removeprefix('overview')}")
            for _ in range(100 * (name == "annotate")):
                if ready_ballot(page).locator(".flight.inside").count() >= 8:
                    break
                press_for_next(page, "s")
            page.wait_for_load_state("networkidle")
            page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
