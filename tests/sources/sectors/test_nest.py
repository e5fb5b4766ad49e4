import zipfile

import numpy as np
import pytest

from odm.airspace.sectors import SURFACE_FT, UNLIMITED_FT
from odm.errors import Refusal
from odm.sources.sectors.formats import read_sectors
from odm.workflows.base.centres import centres_of
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.imports import import_sectors
from tests.damage import damaged

BLOCKS = {"W": (-1, 46, 0, 47), "E": (0, 46, 1, 47), "HOLE": (0.25, 46.25, 0.75, 46.75)}
STACKS = {
    "WEST": [("W", "+", 0, 245), ("W", "+", 245, 999)],
    "EAST": [("HOLE", "-", 100, 200), ("E", "+", 0, 345)],
    "TOP": [("E", "+", 345, 999)],
}
SPC = """\
#;AIRSPACE;2;383;20140206;20140305;4;EAR_P
A;ALL;;CS;2
S;WEST;ES
S;EASTS;CS
A;EASTS;Both in the east;CS;2
S;EAST;ES
S;TOP;ES
A;ZZZZCTA;A centre;AUA;2;_
S;ZZZZE;CLUS
S;WEST;ES
A;ZZZZE;;CLUS;1
S;EASTS;CS
A;FAR;;CS;1
S;ELSEWHERE;ES
"""


def texts(blocks=BLOCKS, stacks=STACKS):
    """The same airspace in both pairs of files."""
    are, sls, gar, gsl = [], [], ["# blocks", len(blocks)], [len(stacks)]
    for name, (west, south, east, north) in blocks.items():
        ring = [(south, west), (south, east), (north, east), (north, west), (south, west)]
        are += [f"5 {'0 ' * 13}{name}", *(f"{60 * y:g} {60 * x:g}" for y, x in ring)]
        gar += [f"A;{name};5", *(f"P;{y};{x}" for y, x in ring)]
    for name, pieces in stacks.items():
        sls += [f"{name} {sign} {block} {low} {high}" for block, sign, low, high in pieces]
        gsl += [f"S;{name};_;{len(pieces)};_;ES", *("A;{};{};{};{}".format(*p) for p in pieces)]
    files = {"are": are, "sls": sls, "gar": gar, "gsl": gsl}
    return {kind: "".join(f"{x}\r\n" for x in lines) for kind, lines in files.items()}


def written(folder, kinds, **changed):
    given = texts() | {"spc": SPC} | changed
    for kind in kinds.split():
        content = given[kind]
        (folder / f"a.{kind}").write_bytes(content.encode() if type(content) is str else content)
    return [folder / f"a.{kind}" for kind in kinds.split()]


@pytest.mark.parametrize("kinds", ["are sls spc", "spc gsl gar", "are sls gar gsl spc"])
def test_blocks_are_added_and_subtracted_and_sectors_collapsed(tmp_path, kinds):
    (west, east, _, whole, easts), notes = read_sectors(written(tmp_path, kinds))
    (volume,) = west.volumes
    assert volume.outline.bounds == BLOCKS["W"]
    assert (volume.floor_ft, volume.ceiling_ft) == (SURFACE_FT, UNLIMITED_FT)
    assert east.contains(46.5, 0.5, [9_900, 10_000, 19_900, 20_000]).tolist() == [1, 0, 0, 1]
    assert east.contains(46.5, 0.1, [15_000, 34_500]).tolist() == [1, 0]
    assert (whole.parts, easts.parts) == (("WEST", "EAST", "TOP"), ("EAST", "TOP"))
    assert {sector.centre for sector in (west, east, easts)} == {"ZZZZCTA"}
    assert notes == ["Collapsed sectors of which no part is known: 1."]


@pytest.mark.parametrize("seed", range(15))
def test_a_place_is_inside_if_an_added_block_holds_it_and_no_subtracted_one(tmp_path, seed):
    random, shift = np.random.default_rng(seed), 177 * (seed % 2)
    low = random.integers(0, 4, (6, 3))
    high = low + random.integers(1, 4, (6, 3))
    low[0], high[0], signs = 0, (7, 3, 3), ["+", *random.choice(["+", "-"], 5)]
    corners = np.c_[low[:, :2], high[:, :2]]
    corners[:, ::2] = (corners[:, ::2] + shift + 180) % 360 - 180
    stack = [(f"B{n}", signs[n], 100 * low[n, 2] + 50, 100 * high[n, 2] + 50) for n in range(6)]
    files = texts({f"B{n}": corners[n] for n in range(6)}, {"A": stack})
    (sector,), _ = read_sectors(written(tmp_path, "are sls", **files))
    places = random.uniform(-1, 8, (2_000, 3))
    held = ((low[:, None] < places) & (places < high[:, None])).all(axis=2)
    added = np.equal(signs, "+")
    x, y, z = places.T
    inside = sector.contains(y, x + shift, 10_000 * z + 5_000)
    assert (inside == held[added].any(axis=0) & ~held[~added].any(axis=0)).all()


@pytest.mark.parametrize(
    ("kind", "old", "new", "reason"),
    [
        ("sls", "- HOLE", "- GONE", "Its block 'GONE' is in none of the files"),
        ("sls", "E 0 345", "E 0", "Line 4 of a.sls, 'E + 0', is not a block"),
        ("sls", "E 0 345", "E 345 0", "is not below the ceiling"),
        ("are", "2775 45\r\n", "", "'HOLE' should have '5' lines, and has 4"),
        ("are", "2775 45", "2775 4S", "Line 15 of a.are, '2775 4S', is not a latitude"),
        ("gsl", "A;HOLE;-;100;200\r\n", "", "'EAST' should have '2' lines, and has 1"),
    ],
)
def test_an_unusable_sector_is_skipped_with_all_that_it_is_part_of(
    tmp_path, kind, old, new, reason
):
    kinds = "gar gsl spc" if kind == "gsl" else "are sls spc"
    files = written(tmp_path, kinds, **{kind: texts()[kind].replace(old, new)})
    sectors, notes = read_sectors(files)
    assert [sector.name for sector in sectors] == ["WEST", "TOP"]
    assert notes[0].startswith("Skipped sector 'EAST': ") and reason in notes[0]
    assert notes[1] == "Skipped sector 'ALL': Its part 'EAST' is missing."


@pytest.mark.parametrize(
    ("kinds", "message"), [("are", "with its .sls"), ("gsl", "a .gar"), ("spc", "Import a .spc")]
)
def test_half_of_a_pair_is_refused(tmp_path, kinds, message):
    with pytest.raises(Refusal, match=f"^a.{kinds}: .*{message}"):
        read_sectors(written(tmp_path, kinds))


def test_an_archive_is_searched_and_a_choice_keeps_its_parts(tmp_path):
    gsl = texts()["gsl"] + "S;EASTFIR;;1;_;FIR\nA;E;+;0;999\n"
    with zipfile.ZipFile(tmp_path / "cycle.zip", "w") as archive:
        for path in written(tmp_path, "gar gsl spc", gsl=gsl):
            archive.write(path, f"cycle/{path.name}")
        archive.writestr("cycle/a.cos", "other")
    sectors, _ = read_sectors(tmp_path / "cycle.zip", only=["east"])
    assert [sector.name for sector in sectors] == ["EAST", "TOP", "EASTS"]
    with pytest.raises(Refusal, match="begins with 'LSAZ'"):
        read_sectors(tmp_path / "cycle.zip", only=["LSAZ"])


def test_collapsed_sectors_may_come_later_and_follow_their_parts(caller, tmp_path):
    import_sectors(caller, written(tmp_path, "are sls"))
    assert import_sectors(caller, written(tmp_path, "spc")).notes[:2] == [
        "Added: ALL, EASTS.",
        "Unchanged: WEST, EAST, TOP.",
    ]
    assert set(centres_of(caller).values()) == {"ZZZZCTA"}
    again = import_sectors(caller, written(tmp_path, "gar gsl spc"))
    assert "Unchanged: WEST, EAST, TOP, ALL, EASTS." in again.notes
    import_sectors(caller, written(tmp_path, "are sls", sls="TOP + E 345 660"))
    easts = list_sectors(caller)[-1]
    assert easts.description == "surface to FL660, combines EAST + TOP"


@pytest.mark.parametrize("kind", ["are", "sls", "gar", "gsl", "spc"])
def test_any_damage_gives_sectors_or_a_refusal(tmp_path, kind):
    kinds = "gar gsl spc" if kind in ("gar", "gsl") else "are sls spc"
    for content in damaged((texts() | {"spc": SPC})[kind].encode(), 40):
        try:
            sectors, _ = read_sectors(written(tmp_path, kinds, **{kind: content}))
        except Refusal:
            continue
        assert all(v.outline.is_valid and v.outline.area for s in sectors for v in s.volumes)
