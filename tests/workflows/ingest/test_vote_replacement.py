import pytest

from odm.errors import Refusal
from odm.sources.recording import ReadOptions
from odm.times import utc
from odm.workflows.ingest.imports import History, list_imports
from odm.workflows.ingest.removal import remove_import
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.voting.consensus import standing_votes
from tests.centre import START_S

TICK = START_S + 5400


@pytest.fixture
def path(centre, tmp_path):
    """Of a vote that was imported as if its time were UTC."""
    (path := tmp_path / "votes.csv").write_text(
        f"sector,time,rater,level\nAVALON,{utc(TICK):%Y-%m-%d %H:%M},r1,3\n"
    )
    import_votes(centre, path, ReadOptions(timezone="UTC"))
    return path


def test_votes_read_in_the_wrong_zone_are_replaced_and_never_doubled_unasked(centre, path):
    with pytest.raises(Refusal, match="read differently before"):
        import_votes(centre, path, ReadOptions(timezone="+01:00"))
    import_votes(centre, path, ReadOptions(timezone="+01:00"), replace=True)
    assert standing_votes(centre.workspace, "people")["tick"].tolist() == [TICK - 3600]


def test_an_import_succeeds_if_somebody_else_removes_what_it_replaces(centre, path, monkeypatch):
    remove_replaced = History.remove_replaced

    def too_late(history):
        remove_import(centre, 2)
        remove_replaced(history)

    monkeypatch.setattr(History, "remove_replaced", too_late)
    import_votes(centre, path, ReadOptions(timezone="+01:00"), replace=True)
    assert list(list_imports(centre)) == [1, 3]
    assert standing_votes(centre.workspace, "people")["tick"].tolist() == [TICK - 3600]
