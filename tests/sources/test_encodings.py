"""Files that are not Unicode, through each import command."""

import json

import pytest
from click.testing import CliRunner

from odm.cli import main
from odm.errors import Refusal
from odm.sources.files import decode
from odm.workflows.base.sectors import list_sectors
from tests.centre import START_S, write_dotted_images
from tests.recordings import table

BOX = {"type": "Polygon", "coordinates": [[[7, 46], [8, 46], [8, 47], [7, 46]]]}
FILES = {
    "sectors": json.dumps({"geometry": BOX, "properties": {"name": "Dvořák"}}, ensure_ascii=False),
    "tracks": table().replace("TST1", "Dvořák").to_csv(index=False),
    "votes": f"sector,time,rater,level\nAVALON,{START_S + 600},Dvořák,3\n",
    "images": "file,level,sector\n1.png,3,Dvořák\n",
}


def run(folder, kind, *options):
    (path := folder / "file").write_bytes(FILES[kind].encode("cp1250"))
    if kind == "images":
        images = write_dotted_images(folder / "dots", 1, labelled=False)
        options = (str(images), "--sector", "dots", *options, "--labels")
    result = CliRunner().invoke(main, ["import", kind, *options, str(path)])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("kind", FILES)
def test_the_preview_shows_names_as_they_were_read(centre, tmp_path, kind):
    assert "read as windows-1252: 'Dvoøák'" in run(tmp_path, kind, "--dry-run")
    assert "read as cp1250: 'Dvořák'" in run(tmp_path, kind, "--encoding", "cp1250")


def test_the_name_is_stored_as_it_was_shown(caller, tmp_path):
    run(tmp_path, "sectors", "--encoding", "Windows-1250")
    assert [sector.name for sector in list_sectors(caller)] == ["Dvořák"]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("encoding", [None, "windows-1250", "windows-1251"])
@pytest.mark.parametrize("text", ["ř", "caÑ°Ä", "Dvořák,Šťastný", "€±§;Ж;°°°", FILES["votes"]])
def test_unicode_stays_unicode_whatever_is_set(text, encoding, saved_as):
    assert decode(text.encode(saved_as), encoding) == (text, [])


@pytest.mark.parametrize(
    ("encoding", "message"),
    [(None, "--encoding windows-1250"), ("czech", "not text in Unicode or czech")],
)
def test_text_that_cannot_be_read_names_the_cause(encoding, message):
    with pytest.raises(Refusal, match=message):
        decode("Šťastný".encode("cp1250"), encoding)
