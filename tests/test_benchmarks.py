import importlib
import sys

import pandas as pd
import pytest

import benchmarks
from benchmarks import __main__ as entry
from benchmarks.live import agreement


@pytest.mark.parametrize("name", entry.discover())
def test_each_benchmark_is_listed_with_a_line_and_finds_its_imports(name, capsys):
    entry.main()
    about = importlib.import_module(f"benchmarks.{name}").__doc__.splitlines()[0]
    assert [name, about] in [line.split(None, 1) for line in capsys.readouterr().out.splitlines()]


def test_a_new_file_runs_with_its_arguments_and_a_helper_is_refused(tmp_path, monkeypatch, capsys):
    (tmp_path / "new.py").write_text('import sys\nif __name__ == "__main__": print(sys.argv[1:])')
    (tmp_path / "helper.py").write_text("CONSTANT = 1")
    monkeypatch.setattr(benchmarks, "__path__", [str(tmp_path)])
    monkeypatch.setattr(entry.discover, "__defaults__", (tmp_path,))
    monkeypatch.setattr(sys, "argv", ["benchmarks", "new", "a", "--b"])
    entry.main(*sys.argv[1:])
    assert capsys.readouterr().out == "['a', '--b']\n"
    with pytest.raises(SystemExit, match=r"Choose from: new\.$"):
        entry.main("helper")


def test_minutes_without_data_count_in_the_live_agreement():
    imported = pd.DataFrame({"level": [2, None, None, 3, 3]})
    followed = pd.DataFrame({"level": [2, None, 1, None, 1]}, index=[0, 1, 2, 3, 5])
    assert agreement(followed, imported)["level"].tolist() == [True, True, *[False] * 4]
