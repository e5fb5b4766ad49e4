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
