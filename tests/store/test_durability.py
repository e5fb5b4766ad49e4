import pytest

from tests.voters import vote_through_a_crash


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_killed_server_loses_and_doubles_no_vote_and_a_backup_meanwhile_is_whole(
    centre, database_url
):
    counts = vote_through_a_crash(centre, people=8, scenes=25, processes=2 if database_url else 1)
    assert counts["lost"] == counts["doubled"] == counts["missing from the backup"] == 0
    assert counts["stored"] == 200 and counts["acknowledged"] >= 192
    assert counts["sent again"] >= counts["people cut off"] > 0
    assert counts["acknowledged before the backup"] >= 50
