import io

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.spreadsheet import to_csv, unguard


def test_text_is_guarded_and_numbers_are_not():
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "plain", None], "rate": [-640, 0, 1, 2]})
    assert to_csv(frame) == "'=name,rate\n'=1+1,-640\n'@x,0\nplain,1\n,2\n"


@settings(derandomize=True, deadline=None)
@given(st.text("=+-@\t\r\n', \"a"))
def test_any_text_comes_back(text):
    saved = to_csv(pd.DataFrame({"text": [text], "number": [1]}))
    cells = pd.read_csv(io.StringIO(saved, newline=""), dtype=str, keep_default_na=False)["text"]
    assert not cells[0].startswith(tuple("=+-@\t\r"))
    assert unguard(cells).tolist() == [text]


def test_every_kind_of_column_is_written_as_pandas_writes_it():
    frame = pd.DataFrame(
        {
            "float": [0.1, 1e-7, None, 3.0],
            "single": pd.array([0.1, 2, None, -1], "float32"),
            "whole": pd.array([1, None, -3, 1], "Int64"),
            "flag": [True, False, True, True],
            "time": pd.to_datetime(["2026-01-01 10:00", None, "2026-01-02 00:00", None], utc=True),
            'a "text", too': ["a,b", None, 'say "hi"', "two\nlines"],
            "mixed": [1, True, None, 1.0],
            "kind": pd.Categorical(["x", None, "y", "x"]),
        }
    )
    for part in (frame, frame[:0], frame[["whole"]]):
        assert to_csv(part) == part.to_csv(index=False, lineterminator="\n")
