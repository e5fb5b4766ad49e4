import pytest

from odm.errors import Refusal
from odm.sources.recording import ReadOptions
from odm.times import utc
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.voting.consensus import standing_votes
from tests.centre import START_S


def test_votes_read_in_the_wrong_zone_are_replaced_and_never_doubled_unasked(centre, tmp_path):
    tick = START_S + 5400
    (path := tmp_path / "votes.csv").write_text(
        f"sector,time,rater,level\nAVALON,{utc(tick):%Y-%m-%d %H:%M},r1,3\n"
    )
    import_votes(centre, path, ReadOptions(timezone="UTC"))
    with pytest.raises(Refusal, match="read differently before"):
        import_votes(centre, path, ReadOptions(timezone="+01:00"))
    import_votes(centre, path, ReadOptions(timezone="+01:00"), replace=True)
    assert standing_votes(centre.workspace, "people")["tick"].tolist() == [tick - 3600]
