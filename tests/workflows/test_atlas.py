import io

import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.times import iso
from odm.ui.colourings import NONE, colourings
from odm.workflows import atlas as atlases
from odm.workflows import campaigns, voting
from odm.workflows.sectors import list_sectors, save_sectors
from odm.workflows.vote_imports import import_votes
from tests.centre import MINUTES, signed_in, write_formula_votes
from tests.maps import atlas_of


def test_a_scene_keeps_its_place_and_its_lot_whatever_else_is_shown(centre, monkeypatch):
    monkeypatch.setattr(atlases, "MOST_DRAWN", 100)
    both, one = (atlas_of(centre, sectors=s).scenes for s in (None, list_sectors(centre)[1:]))
    own = both[both["sector"] == "BRIGADOON"]
    assert np.array_equal(own[["x", "y", "pattern"]], one[["x", "y", "pattern"]])
    assert both["drawn"].sum() == one["drawn"].sum() == 100
    assert one["drawn"][own["drawn"].to_numpy()].all()


def test_a_lasso_may_cross_itself_or_have_no_area(centre):
    atlas = atlas_of(centre)
    x, y = atlas.scenes["x"], atlas.scenes["y"]
    assert np.array_equal(atlas.within([[0, -99], [99, -99], [99, 99], [0, 99]]), x > 0)
    bow_tie = [[-99, -99], [99, 99], [99, -99], [-99, 99]]
    assert np.array_equal(atlas.within(bow_tie), x.abs() > y.abs())
    assert not atlas.within([[0, 0], [1, 1], [2, 2]]).any()


def test_every_colouring_names_the_groups_it_makes(centre, tmp_path):
    import_votes(centre, write_formula_votes(centre, tmp_path / "v.csv", MINUTES[::2]))
    atlas = atlas_of(centre)
    made = {name: colour(atlas) for name, colour in colourings(atlas).items()}
    for colouring in made.values():
        assert set(colouring.groups) - {NONE} == set(colouring.names)
        assert len(set(colouring.names.values())) == len(colouring.names)
    assert list(made["Time of day"].names.values()) == ["03–06 UTC", "06–09 UTC"]
    assert (made["Voted level"].groups == NONE).sum() == len(atlas.scenes) - len(MINUTES)
    runs = atlas.scenes.groupby("cluster")
    assert (runs[["sector", "level"]].nunique() == 1).all(axis=None)
    assert (runs["tick"].diff().dropna() == 60).all()

    atlas.scenes.loc[:4, ["level", "voted"]] = [[3, 3], [3, 2], [3, 4], [3, 5], [3, 0]]
    against = colourings(atlas)["Model against votes"](atlas)
    assert [against.names.get(group) for group in against.groups[:5]] == [
        *("They agree", "Model one higher", "Model one lower", "Two or more apart", None)
    ]


def test_a_controller_sees_no_colleagues_vote_and_takes_nothing_away(centre, controller, tmp_path):
    import_votes(centre, write_formula_votes(centre, tmp_path / "v.csv", MINUTES[:20]))
    voting.disagree(controller, list_sectors(centre)[0], MINUTES[3], 2)
    assert np.count_nonzero(atlas_of(centre).scenes["voted"]) == 40
    atlas = atlas_of(controller)
    assert atlas.scenes.query("voted > 0")["tick"].tolist() == [MINUTES[3]] and atlas.doubts.empty
    rows = np.arange(3)
    for action in (atlases.send_selection, atlases.ask_again):
        with pytest.raises(Refusal, match="supervisor"):
            action(controller, atlas, rows, "c")
    with pytest.raises(Refusal, match="supervisor"):
        atlases.selection_csv(controller, atlas, rows)


def test_a_doubtful_label_gets_another_vote_although_it_has_three(centre, tmp_path):
    votes = pd.read_csv(write_formula_votes(centre, tmp_path / "v.csv"))
    wrong = votes.index[votes["level"] == 2][5]
    votes.loc[wrong, "level"] = 5
    pd.concat(votes.assign(rater=name) for name in "abc").to_csv(tmp_path / "v.csv", index=False)
    import_votes(centre, tmp_path / "v.csv")
    atlas = atlas_of(centre)
    worst = atlas.scenes.iloc[atlas.doubts.index[0]]
    assert [worst["sector"], iso(worst["tick"])] == votes.loc[wrong, ["sector", "time"]].tolist()
    assert atlases.ask_again(centre, atlas, atlas.doubts.index[:1].to_numpy(), "Again") == 1
    ballot, _ = voting.next_ballot(signed_in(centre, "d"), campaigns.list_campaigns(centre)[0].id)
    assert ballot.shot.tick == worst["tick"]
    with pytest.raises(Refusal, match="new name"):
        atlases.ask_again(centre, atlas, np.arange(2), "Again")


def test_a_selection_exports_as_text(centre):
    airspace = list_sectors(centre)[0].airspace
    save_sectors(centre, [type(airspace)("=1+1", airspace.volumes)])
    atlas = atlas_of(centre)
    rows = np.array([atlas.row_of("=1+1", MINUTES[90]), atlas.row_of("AVALON", MINUTES[90])])
    table = pd.read_csv(io.StringIO(atlases.selection_csv(centre, atlas, rows)))
    assert table["sector"].tolist() == ["'=1+1", "AVALON"]
    assert set(table["time"]) == {iso(MINUTES[90])} and table["voted_level"].isna().all()
    counts = [
        shot.scenes().aircraft["inside"].sum() for shot in atlases.shots_of(centre, atlas, rows)
    ]
    assert table["aircraft"].tolist() == counts


def test_a_part_of_a_selection_is_spread_over_it():
    assert atlases.spread_out(np.arange(100), 4).tolist() == [12, 37, 62, 87]
    assert atlases.spread_out(np.arange(3), 9).tolist() == [0, 1, 2]


def test_too_many_days_are_refused_at_once(centre):
    atlas = atlas_of(centre)
    with pytest.raises(Refusal, match="2 times 151"):
        atlases.build_atlas(centre, atlas.model, atlas.projection, atlas.sectors, range(151), print)
