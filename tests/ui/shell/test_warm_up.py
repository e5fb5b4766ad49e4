import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from odm.sources.demo import DEMO_COMBINED, demo_sectors
from odm.store import database
from odm.store.workspace import Workspace
from odm.ui.shell import gate, warm_up
from odm.workflows.ingest.demo import has_own_data
from tests.waiting import PATIENCE_S


def test_the_demo_is_assessed_before_any_visit(caller, monkeypatch):
    async def start():
        async with warm_up.warm_up(None):
            pass

    monkeypatch.setattr(gate, "home", lambda: caller.workspace)
    asyncio.run(start())
    [warming] = [thread for thread in threading.enumerate() if thread.name == "warm-up"]
    warming.join(PATIENCE_S)
    cache = caller.workspace.root / "demo" / "cache"
    recorded, planned = len(demo_sectors()) + len(DEMO_COMBINED), len(demo_sectors())
    assert len(list(cache.glob("levels/*/*/*.levels"))) == recorded + planned
    assert not has_own_data(caller.workspace)


def test_one_process_can_create_several_workspaces_at_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(Workspace, [tmp_path / name for name in "abcd"]))
    assert {database.revision_of(each.engine) for each in made} == {max(database.REVISIONS)}
