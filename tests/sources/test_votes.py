import pandas as pd
import pytest

from odm.axis import Axis
from odm.errors import Refusal
from odm.sources.recording import ReadOptions
from odm.sources.votes import read_votes
from odm.spreadsheet import to_csv

FIVE_S = 1_533_099_600  # 2018-08-01 05:00 UTC
HEADER = "sector,time,rater,level\n"


def read(folder, text, saved_as="utf-8", **options):
    (path := folder / "votes.csv").write_bytes(text.encode(saved_as))
    return read_votes(path, ReadOptions(**options))[0]


def test_a_spreadsheets_votes(tmp_path):
    text = (
        "Campagne d'été;;;;\n\nSector;Date;Time;Controller;Complexity\n"
        "Genève;01.08.2018;07:00;Zoé;Medium\n;;;;\nGenève;01.08.2018;07:01; zoé ;L-4\n"
    )
    votes = read(tmp_path, text, "cp1252", timezone="Europe/Zurich", date_order="dmy")
    assert votes[["sector", "tick", "axis", "rater", "level", "row"]].to_numpy().tolist() == [
        ["Genève", FIVE_S, Axis.TIME, "Zoé", 3, 4],
        ["Genève", FIVE_S + 60, Axis.TIME, "Zoé", 4, 6],
    ]


def test_an_export_reads_back_whole(tmp_path):
    exported = pd.DataFrame(
        {
            "sector": ["=A", "007"],
            "time": ["2018-08-01T05:00:00Z", ""],
            "index": ["", "12"],
            "rater": ["'t Hooft", "NA"],
            "level": [1, 5],
            "source": ["simulated", "people"],
            "blind": [1, 0],
            "drawn_at_random": [0, 1],
            "comment": ['-two\n"lines"', ""],
        }
    )
    votes = read(tmp_path, to_csv(exported))
    assert votes[["tick", "axis"]].to_numpy().tolist() == [[FIVE_S, Axis.TIME], [12, Axis.NUMBER]]
    for name in exported.columns.drop(["time", "index"]):
        assert votes[name].tolist() == exported[name].tolist()


def test_a_vote_was_drawn_at_random_only_where_the_file_says_so(tmp_path):
    assert read(tmp_path, f"{HEADER}A,1,x,1\n")["drawn_at_random"].tolist() == [False]
    text = "sector,time,rater,level,drawn_at_random\nA,1,x,1,yes\nA,2,x,1,\nA,3,x,1,no\n"
    assert read(tmp_path, text)["drawn_at_random"].tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no votes"),
        ("sector,time,level\nA,1,1\n", "there is no rater"),
        (f"{HEADER}A,1,x,1\nA,2,x,6\n", "Row 3: '6' is not a level"),
        (f"{HEADER}A,1,x,2.5\n", "Row 2: '2.5' is not a level"),
        (f"{HEADER}A,1,x,\n", "Row 2 has no level"),
        (f"{HEADER}A,1,,1\n", "Row 2 has no rater"),
        (f"{HEADER}A,,x,1\n", "Row 2 has no time"),
        (f"{HEADER}A,noon,x,1\n", "Row 2: 'noon' is not a time"),
        (f"{HEADER}A,2018-08-01 05:00,x,1\n", "Row 2: .* no known time zone"),
    ],
)
def test_one_bad_row_refuses_the_file(tmp_path, text, message):
    with pytest.raises(Refusal, match=f"^votes.csv: .*{message}"):
        read(tmp_path, text)
