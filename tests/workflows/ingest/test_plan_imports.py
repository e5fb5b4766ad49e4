import pandas as pd
import pytest

from odm.errors import Refusal
from odm.sources import files
from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from odm.workflows.ingest import plan_imports
from odm.workflows.ingest.plan_imports import import_plans
from tests.data import CASES
from tests.recordings import in_small_pieces


@pytest.fixture
def week(tmp_path):
    """The made-up flights across midnight, on each of seven days, and in any order."""
    points = pd.read_csv(CASES / "flight-points" / "flight-points.csv")
    days = [
        points.assign(
            **{
                "ECTRL ID": points["ECTRL ID"] - 100 * day,
                "Time Over": pd.to_datetime(points["Time Over"], dayfirst=True)
                + pd.Timedelta(days=day),
            }
        )
        for day in range(7)
    ]
    shuffled = pd.concat(days).sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "week.csv", index=False, date_format="%d-%m-%Y %H:%M:%S")
    return tmp_path / "week.csv"


def stored(caller):
    return {path.name for path in caller.workspace.files.glob("*")}


def test_more_points_than_memory_may_hold_give_the_same_plans(caller, week, tmp_path, monkeypatch):
    streamed = Caller.at_terminal(Workspace(tmp_path / "other"))
    summaries = import_plans(caller, [week])
    assert summaries[0].content.startswith("plans of 56 flights")
    in_small_pieces(monkeypatch, week.stat().st_size // 4, 100)
    for module in (files, plan_imports):
        monkeypatch.setattr(module, "MAX_ROWS", 200)
    assert len(week.read_text().splitlines()) > 400
    assert import_plans(streamed, [week], preview=True) == summaries and not stored(streamed)
    assert import_plans(streamed, [week]) == summaries
    assert stored(streamed) == stored(caller) and len(stored(caller)) >= 7
    assert import_plans(caller, [week])[0].known


def test_a_day_must_fit_in_memory_and_a_refusal_leaves_no_file(caller, week, monkeypatch):
    with pytest.raises(Refusal, match=r"expected\.csv: No column"):
        import_plans(caller, [week, CASES / "flight-points" / "expected.csv"])
    assert not stored(caller)
    monkeypatch.setattr(plan_imports, "MAX_ROWS", 10)
    with pytest.raises(Refusal, match=r"week\.csv: One day's flights have \d+ points"):
        import_plans(caller, [week])


def test_a_flight_that_one_command_refiles_twice_is_counted_once(caller, week, tmp_path):
    import_plans(caller, [week])
    points, paths = pd.read_csv(week), [tmp_path / "a.csv", tmp_path / "b.csv"]
    for level, path in zip((300, 320), paths, strict=True):
        points.assign(**{"Flight Level": level}).to_csv(path, index=False)
    for summary in import_plans(caller, paths):
        assert summary.notes == ["Replaces the earlier plans of 56 of its flights."]
