import io

import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.times import iso
from odm.ui.embedding.colourings import NONE, colourings
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.explain import mapped_scenes
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.voting import ballots, campaigns
from tests.centre import MINUTES, signed_in, write_formula_votes
from tests.maps import mapped_scenes_of


def test_a_scene_keeps_its_place_and_its_lot_whatever_else_is_shown(centre, monkeypatch):
    monkeypatch.setattr(mapped_scenes, "MOST_DRAWN", 100)
    both, one = (
        mapped_scenes_of(centre, sectors=s).scenes for s in (None, list_sectors(centre)[1:])
    )
    own = both[both["sector"] == "BRIGADOON"]
    assert np.array_equal(own[["x", "y", "pattern"]], one[["x", "y", "pattern"]])
    assert both["drawn"].sum() == one["drawn"].sum() == 100
    assert one["drawn"][own["drawn"].to_numpy()].all()


def test_a_lasso_may_cross_itself_or_have_no_area(centre):
    mapped = mapped_scenes_of(centre)
    x, y = mapped.scenes["x"], mapped.scenes["y"]
    assert np.array_equal(mapped.within([[0, -99], [99, -99], [99, 99], [0, 99]]), x > 0)
    bow_tie = [[-99, -99], [99, 99], [99, -99], [-99, 99]]
    assert np.array_equal(mapped.within(bow_tie), x.abs() > y.abs())
    assert not mapped.within([[0, 0], [1, 1], [2, 2]]).any()


def test_every_colouring_names_the_groups_it_makes(centre, tmp_path):
    import_votes(centre, write_formula_votes(centre, tmp_path / "v.csv", MINUTES[::2]))
    mapped = mapped_scenes_of(centre)
    made = {name: colour(mapped) for name, colour in colourings(mapped).items()}
    for colouring in made.values():
        assert set(colouring.groups) - {NONE} == set(colouring.names)
        assert len(set(colouring.names.values())) == len(colouring.names)
    assert list(made["Time of day"].names.values()) == ["03–06 UTC", "06–09 UTC"]
    assert (made["Voted level"].groups == NONE).sum() == len(mapped.scenes) - len(MINUTES)
    runs = mapped.scenes.groupby("cluster")
    assert (runs[["sector", "level"]].nunique() == 1).all(axis=None)
    assert (runs["tick"].diff().dropna() == 60).all()

    mapped.scenes.loc[:4, ["level", "voted"]] = [[3, 3], [3, 2], [3, 4], [3, 5], [3, 0]]
    against = colourings(mapped)["Model against votes"](mapped)
    assert [against.names.get(group) for group in against.groups[:5]] == [
        *("They agree", "Model one higher", "Model one lower", "Two or more apart", None)
    ]


def test_a_controller_sees_no_colleagues_vote_and_takes_nothing_away(centre, controller, tmp_path):
    import_votes(centre, write_formula_votes(centre, tmp_path / "v.csv", MINUTES[:20]))
    ballots.disagree(controller, list_sectors(centre)[0], MINUTES[3], 2)
    assert np.count_nonzero(mapped_scenes_of(centre).scenes["voted"]) == 40
    mapped = mapped_scenes_of(controller)
    assert mapped.scenes.query("voted > 0")["tick"].tolist() == [MINUTES[3]] and mapped.doubts.empty
    rows = np.arange(3)
    for action in (mapped_scenes.send_selection, mapped_scenes.ask_again):
        with pytest.raises(Refusal, match="supervisor"):
            action(controller, mapped, rows, "c")
    with pytest.raises(Refusal, match="supervisor"):
        mapped_scenes.selection_csv(controller, mapped, rows)


def test_a_doubtful_label_gets_another_vote_although_it_has_three(centre, tmp_path):
    votes = pd.read_csv(write_formula_votes(centre, tmp_path / "v.csv"))
    wrong = votes.index[votes["level"] == 2][5]
    votes.loc[wrong, "level"] = 5
    pd.concat(votes.assign(rater=name) for name in "abc").to_csv(tmp_path / "v.csv", index=False)
    import_votes(centre, tmp_path / "v.csv")
    mapped = mapped_scenes_of(centre)
    worst = mapped.scenes.iloc[mapped.doubts.index[0]]
    assert [worst["sector"], iso(worst["tick"])] == votes.loc[wrong, ["sector", "time"]].tolist()
    assert mapped_scenes.ask_again(centre, mapped, mapped.doubts.index[:1].to_numpy(), "Again") == 1
    ballot, _ = ballots.next_ballot(signed_in(centre, "d"), campaigns.list_campaigns(centre)[0].id)
    assert ballot.replay.tick == worst["tick"]
    with pytest.raises(Refusal, match="new name"):
        mapped_scenes.ask_again(centre, mapped, np.arange(2), "Again")


def test_a_selection_exports_as_text(centre):
    airspace = list_sectors(centre)[0].airspace
    save_sectors(centre, [type(airspace)("=1+1", airspace.volumes)])
    mapped = mapped_scenes_of(centre)
    rows = np.array([mapped.row_of("=1+1", MINUTES[90]), mapped.row_of("AVALON", MINUTES[90])])
    table = pd.read_csv(io.StringIO(mapped_scenes.selection_csv(centre, mapped, rows)))
    assert table["sector"].tolist() == ["'=1+1", "AVALON"]
    assert set(table["time"]) == {iso(MINUTES[90])} and table["voted_level"].isna().all()
    counts = [
        replay.scenes().aircraft["inside"].sum()
        for replay in mapped_scenes.replays_of(centre, mapped, rows)
    ]
    assert table["aircraft"].tolist() == counts


def test_a_part_of_a_selection_is_spread_over_it():
    assert mapped_scenes.spread_out(np.arange(100), 4).tolist() == [12, 37, 62, 87]
    assert mapped_scenes.spread_out(np.arange(3), 9).tolist() == [0, 1, 2]


def test_too_many_days_are_refused_at_once(centre):
    mapped = mapped_scenes_of(centre)
    with pytest.raises(Refusal, match="2 times 151"):
        mapped_scenes.map_scenes(
            centre, mapped.model, mapped.embedding_map, mapped.sectors, range(151), print
        )
