import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.sources import files
from odm.sources.tracks.formats import read_recording, table_headers
from tests.recordings import assert_reads_right, read, table

CSV = table().to_csv(index=False)
HEADER, *ROWS = CSV.splitlines()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me", "Exported for the safety review"])
    sheet = book.create_sheet("Tracks")
    frame = table().rename(columns={"timestamp": "Time (UTC)"})
    frame["Time (UTC)"] = pd.to_datetime(frame["Time (UTC)"]).dt.tz_localize(None)
    frame["icao24"] = frame["icao24"].astype(object).replace("040012", 40012)
    for row in [["Radar export"], [], list(frame), *frame.to_numpy().tolist()]:
        sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def nested():
    records = table().to_dict("records")
    for record in records:
        record["position"] = {"lat": record.pop("latitude"), "lon": record.pop("longitude")}
    return json.dumps({"count": len(records), "data": records})


TYPED = table().assign(timestamp=lambda frame: pd.to_datetime(frame["timestamp"]))
SAVED = {
    "csv": CSV,
    "tsv": table().to_csv(index=False, sep="\t"),
    "decimal commas": table().to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": table().to_csv(index=False, decimal=","),
    "a data frame's index": table().to_csv(),
    "utf-16": CSV.encode("utf-16"),
    "windows": f"Exporté à Genève\n\n{CSV}".replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "titles": f"\ufeffsep=,\nRadar export,,,\nDate:,1 June\n,,,\n{CSV},,,\n# the end",
    "joined files": "\n".join([HEADER, *ROWS[:7], "", HEADER, *ROWS[7:]]),
    "trailing commas": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "unfilled last column": "\n".join([f"{HEADER},remark", *ROWS]),
    "units row": "\n".join([HEADER, "UTC,,,deg,deg,ft,kt,deg,ft/min", *ROWS]),
    "padded capitals": CSV.replace(HEADER, HEADER.upper()).replace(",", " , "),
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "fastest bzip2": bz2.compress(CSV.encode(), 1),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped({"day/tracks.csv": CSV, "__MACOSX/day/._tracks.csv": "litter"}),
    "xlsx": workbook(),
    "parquet": TYPED.to_parquet(),
    "parquet indexed by time": TYPED.set_index("timestamp").to_parquet(),
    "json": table().to_json(orient="records"),
    "json of epochs": table()
    .assign(timestamp=TYPED["timestamp"].astype("int64"))
    .to_json(orient="records"),
    "indented json": table().to_json(orient="records", indent=2),
    "json lines": table().to_json(orient="records", lines=True),
    "json columns": table().to_json(),
    "json split": table().to_json(orient="split"),
    "json rows": json.dumps([list(table()), *table().to_numpy().tolist()]),
    "json nested": nested(),
    "json as Python writes it": json.dumps(table().assign(gs=float("nan")).to_dict("records")),
    "json with an absurd number": json.dumps(
        table().assign(n=pd.Series([10**400] * 20, dtype=object)).to_dict("records")
    ),
    "joined json": "".join(json.dumps(row, indent=1) for row in table().to_dict("records")),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_reports(tmp_path, form):
    recording = read(tmp_path, SAVED[form], name="no-extension")
    assert_reads_right(recording)
    assert recording.dropped == {}


def test_nan_within_a_name_is_text():
    assert files.json_documents('["\\"NaN", NaN, -Infinity]') == [['"NaN', None, None]]


def test_zones_in_json_text_are_not_lost(tmp_path):
    swiss = table("%Y-%m-%dT%H:%M:%S%z", "Europe/Zurich")
    assert_reads_right(read(tmp_path, swiss.to_json(orient="records")))
    with pytest.raises(Refusal, match="no known time zone"):
        read(tmp_path, table("%Y-%m-%dT%H:%M:%S").to_json(orient="records"))


BROKEN = {
    "empty": ("", "is empty"),
    "blank": (" \n\n", "is empty"),
    "header only": (HEADER, "no rows"),
    "no header": ("\n".join(ROWS), "no row of column names"),
    "cut in a row": (CSV[:-25], "Row 21 is cut short"),
    "cut in the first cell": (f"{CSV}2026-06", "Row 22 is cut short"),
    "open quote": (CSV.replace(",TST2", ',"TST2', 1), "Row 12 .* quote"),
    "open quote in the last column": (CSV.replace(",0.0\n", ',"0.0\n', 1), "Row 2 .* quote"),
    "extra value": (CSV.replace("TST2", "TST,2", 1), "Row 12 has 10 values"),
    "cut gzip": (SAVED["gzip"][:-30], "cut short"),
    "cut parquet": (SAVED["parquet"][:-30], "cut short"),
    "cut workbook": (SAVED["xlsx"][:-30], "cut short"),
    "cut json": (SAVED["indented json"][:200], "cut short or damaged at line 10"),
    "cut json lines": (SAVED["json lines"][:-30], "line 20"),
    "bottomless json": ('{"a":' * 50_000 + "1" + "}" * 50_000, "nested too deeply"),
    "half a character": (SAVED["json"].replace("TST1", "\\ud800"), "damaged at line 1 .*surrogate"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(600), "Save it as .xlsx"),
    "json of numbers": ("[1, 2]", "not a table"),
    "geojson": ('{"type": "FeatureCollection", "features": []}', "Import it as sectors"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not text"),
    "archive": (zipped({"a.csv": CSV, "b.csv": CSV}), "archive of 2 files"),
    "too wide": (",".join(["lat", "lon", *(f"c{i}" for i in range(600))]), "limits are"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_refused_by_name(tmp_path, fault):
    content, message = BROKEN[fault]
    with pytest.raises(Refusal, match=f"^monday.dat: .*{message}"):
        read(tmp_path, content, name="monday.dat")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(Refusal, match="No such file"):
        read_recording(tmp_path / "absent.csv")
    with pytest.raises(Refusal, match="is a folder"):
        read_recording(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda content: zipped({"a": content})])
def test_the_size_limit_counts_unpacked_bytes(tmp_path, pack):
    (path := tmp_path / "bomb").write_bytes(pack(b"0" * 2_000_000))
    assert len(files.read_content(path, limit=2_000_000)) == 2_000_000
    with pytest.raises(Refusal, match="limit of 1 MB"):
        files.read_content(path, limit=1_000_000)


def test_headers_are_listed_even_when_none_is_known(tmp_path):
    (path := tmp_path / "odd.csv").write_text("Export;;\nwann;wer;wo\n1780315200;A;46,5\n")
    assert table_headers(path) == ["wann", "wer", "wo"]
