import contextlib

import numpy as np
import pytest

from odm.errors import Refusal
from odm.sources.configurations import read_configurations
from odm.sources.recording import ReadOptions
from odm.times import iso

CFG = "#CONFIGURATION;2;EUROCONTROL\nACC;C1;ALL\r\nACC;C2;W;\nACC;C2;E\n"
COS = "# a title\n01/06/2026;ACC;00:00;05:59;C1;E\n01/06/2026;ACC;06:00;23:59;C2;E\n"
TABLE = "date,from,to,configuration\n2026-06-01,06:00,22:00,C2\n2026-06-01,22:00,06:00,C1\n"


@pytest.fixture
def read(tmp_path):
    def run(text, name="file"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_configurations(tmp_path / name, ReadOptions(timezone="UTC"))

    return run


@pytest.mark.parametrize(
    "text",
    [
        CFG,
        "centre;configuration;sector\nACC;C1;ALL\nACC;C2;W\nACC;C2;E\n",
        'ACC,Config,Sectors\nACC,C1,ALL\nACC,C2,"W, E"\n',
    ],
)
def test_configurations_are_told_by_their_content(read, text):
    assert read(text).members.to_numpy().tolist() == [
        ["ACC", "C1", "ALL"],
        ["ACC", "C2", "W"],
        ["ACC", "C2", "E"],
    ]


def test_names_are_spelt_as_the_workspace_stores_them(read):
    assert read("Zu\u0308rich;C  1;ALL").members.to_numpy().tolist() == [["Zürich", "C 1", "ALL"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COS, ["C1 01T00:00 01T06:00", "C2 01T06:00 02T00:00"]),
        ("01/06/2026;ACC;22:00;01:59;C1;T", ["C1 01T22:00 02T02:00"]),
        ("01/06/2026;ACC;22:00;22:59;C1;E;\r\n; ;\r\n\x1a", ["C1 01T22:00 01T23:00"]),
        ("01/06/2026;ACC;22:00;24:00;C1", ["C1 01T22:00 02T00:00"]),
        (
            "01/06/2026;A;06:00;06:29;C1;T\n01/06/2026;A;07:00;07:59;C1;E\n",
            ["C1 01T07:00 01T08:00", "C1 01T06:00 01T06:30"],
        ),
        (TABLE, ["C2 01T06:00 01T22:00", "C1 01T22:00 02T06:00"]),
        ("start,end,config\n2026-06-01T06:00Z,2026-06-01T06:59Z,2\n", ["2 01T06:00 01T07:00"]),
    ],
)
def test_a_schemes_periods_end_where_the_file_means_them_to(read, text, expected):
    rows = read(text).openings.itertuples()
    spans = [f"{r.configuration} {iso(r.start_s)[8:16]} {iso(r.end_s)[8:16]}" for r in rows]
    assert spans == expected


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        (CFG + "ACC;C3\n", "a.cfg", "Line 5, 'ACC;C3', is not CENTRE"),
        (COS + "31/06/2026;ACC;00:00;05:59;C1;E", "a", "Line 4"),
        (COS + "02/06/2026;ACC;00:00;25:00;C1;E", "a", "Line 4"),
        (COS + "01/06/2026;ACC;03:00;04:00;C2;E", "a", "Rows 2 and 4 overlap"),
        ("# nothing\n", "a.cos", "no configuration"),
        ("time,configuration,positions\n2026-06-01T06:00Z,C1,1\n", "a", "needs from, to"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(read, text, name, words):
    with pytest.raises(Refusal, match=words):
        read(text, name)


@pytest.mark.parametrize(("text", "name"), [(CFG, "a.cfg"), (COS, "a.cos"), (TABLE, "a.csv")])
def test_any_bytes_give_a_result_or_a_refusal(read, text, name):
    rng = np.random.default_rng(0)
    for _ in range(60):
        content = bytearray(text.encode())
        for _ in range(rng.integers(1, 4)):
            at, put = rng.integers(len(content)), rng.choice([*b';:/\n#9",', rng.integers(256)])
            content[at : at + rng.integers(3)] = bytes([put]) * rng.integers(3)
        with contextlib.suppress(Refusal):
            read(bytes(content), name)
