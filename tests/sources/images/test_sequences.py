import io
import zipfile
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from odm.errors import Refusal
from odm.imaging.png import FOREIGN, to_png
from odm.sources.images import members
from odm.sources.images.sequences import open_batches
from odm.sources.recording import NO_OPTIONS, ReadOptions

FIVE_S = 1_533_099_600  # 2018-08-01 05:00 UTC
NOISE = np.random.default_rng(0).integers(0, 256, (224, 224, 3), dtype=np.uint8)


@contextmanager
def open_images(path, labels=None, options=NO_OPTIONS):
    with open_batches([path], labels, options) as [images]:
        yield images


def picture(mode="RGB", colour=0, size=(8, 8), format="PNG"):
    Image.new(mode, size, colour).save(content := io.BytesIO(), format)
    return content.getvalue()


def archive(folder, *names, **contents):
    with zipfile.ZipFile(path := folder / "scenes.zip", "w") as file:
        for name, content in (dict.fromkeys(names, picture()) | contents).items():
            file.writestr(name, content)
    return path


def sequence(folder, *names, labels=None, **options):
    path = archive(folder, *names, **({"labels.csv": labels} if labels else {}))
    with open_images(path, options=ReadOptions(**options)) as images:
        return images


def listing(images):
    return [(item.name, item.tick, item.level) for item in images.items]


def test_a_folder_of_levels_is_ordered_across_its_folders(tmp_path):
    for name in ("L-1/10.png", "L-5/9.PNG", "Medium/11.jpg", "L-1/.hidden.png", "L-1/Thumbs.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(picture())
    with open_images(tmp_path) as images:
        assert listing(images) == [
            ("L-5/9.PNG", 9, 5),
            ("L-1/10.png", 10, 1),
            ("Medium/11.jpg", 11, 3),
        ]
        assert (images.axis.timed, images.encoding) == (False, FOREIGN)
        assert images.content(images.items[0]) == picture()


def test_numbers_that_repeat_give_places_in_natural_order(tmp_path):
    images = sequence(tmp_path, "day10/1.png", "day9/10.png", "day9/1.png", "__MACOSX/day9/._1.png")
    assert listing(images) == [
        ("day9/1.png", 0, None),
        ("day9/10.png", 1, None),
        ("day10/1.png", 2, None),
    ]


def test_numbered_folders_are_levels_only_if_all_can_be(tmp_path):
    assert [i.level for i in sequence(tmp_path, "1/1.png", "5/2.png").items] == [1, 5]
    assert [i.level for i in sequence(tmp_path, "5/1.png", "6/2.png").items] == [None, None]


@pytest.mark.parametrize(
    "stem",
    [
        *("2018-08-01T05-00-00Z", "WEST_20180801_050000", "201808010500", "20180801T070000+0200"),
        *("2018-08-01 05.00.00", "2018_08_01_05_00", "2018-08-01/0500", "2018-08-01/L-2/05h00"),
        *("s12_1533099600", "1533099600000", "20180801_0500_12", "2018-08-01T00:00:00-05:00"),
        *("Screenshot 2018-08-01 at 5.00.00 AM", "export 2020-01-01 1200/20180801-0500"),
    ],
)
def test_times_in_names(tmp_path, stem):
    images = sequence(tmp_path, f"{stem}.png", timezone="UTC")
    assert (images.axis.timed, images.items[0].tick) == (True, FIVE_S)


def test_zone_and_date_order_of_names(tmp_path):
    with pytest.raises(Refusal, match=r"'01-08-2018_07-00.png': the order of day and month"):
        sequence(tmp_path, "01-08-2018_07-00.png")
    images = sequence(tmp_path, "01-08-2018_07-00.png", timezone="Europe/Zurich", date_order="dmy")
    assert images.items[0].tick == FIVE_S


@pytest.mark.parametrize(
    ("name", "labels"), [("201808010700.png", None), ("a.png", "file,time\na.png,2018-08-01 07:00")]
)
def test_a_time_without_a_zone_is_asked_about(tmp_path, name, labels):
    with pytest.raises(Refusal, match="--timezone"):
        sequence(tmp_path, name, labels=labels)
    assert sequence(tmp_path, name, labels=labels, timezone="+02:00").items[0].tick == FIVE_S


@pytest.mark.parametrize(
    "names",
    [
        ("000000000001.png", "000000000002.png"),
        ("20180801_0059.png", "20180801_0060.png"),
        ("2018-08-01_1.png", "2018-08-01_2.png"),
        ("export 2020-01-01 1200/1.png", "export 2020-01-01 1200/2.png"),
    ],
)
def test_counters_never_become_dates(tmp_path, names):
    images = sequence(tmp_path, *names)
    assert (images.axis.timed, tuple(item.name for item in images.items)) == (False, names)


@pytest.mark.parametrize(
    "labels",
    [
        "file,level\nset/007.png,3\nset/008.png,L-4\n",
        "Image;Label\nC:\\data\\set\\007.PNG;Medium\n008;4,0\n",
        "id,class\n7,3\n8,4\n",
        "007.png 3\n008.png 4\n",
    ],
)
def test_labels_files(tmp_path, labels):
    images = sequence(tmp_path, "set/007.png", "set/008.png", "set/009.png", labels=labels)
    assert [(item.tick, item.level) for item in images.items] == [(7, 3), (8, 4), (9, None)]


def test_an_exported_set_reads_back_whole(tmp_path):
    labels = (
        "file,sector,time,level,source,evaluable\n"
        "a.png,'=B,2018-08-01T05:00:00Z,2,simulated,1\nb.png,A,2018-08-01T05:00:00Z,3,simulated,0\n"
    )
    (beside := tmp_path / "mine.csv").write_text(labels)
    png = to_png(NOISE, "test-1")
    with open_images(archive(tmp_path, **{"a.png": png, "b.png": png}), beside) as images:
        assert (images.axis.timed, images.encoding, images.source) == (True, "test-1", "simulated")
        read = [(i.sector, i.tick, i.level, i.evaluable) for i in images.items]
        assert read == [("=B", FIVE_S, 2, True), ("A", FIVE_S, 3, False)]
        assert images.content(images.items[0]) == png
    assert np.array_equal(Image.open(io.BytesIO(png)), NOISE)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("file,level\n3.png,1\n", "labels.csv: Row 2: there is no image '3.png'"),
        ("file,level\n1.png,1\n", "Row 2: several images are called '1.png'"),
        ("file,level\na/1.png,1\na/1.png,2\n", "Row 3 contradicts"),
        ("file,level\na/1.png,busy\n", "Row 2: 'busy' is not a level"),
        ("file,time\na/1.png,1533099600\n", "none for 'b/1.png'"),
        ("file,time\na/1.png,1533099600\nb/1.png,1533099600\n", "have the same time"),
        ("file,level,source\na/1.png,1,people\nb/1.png,1,formula\n", "each source by itself"),
        ("picture,score\na/1.png,1\n", "needs a column `file`"),
    ],
)
def test_bad_labels(tmp_path, labels, message):
    with pytest.raises(Refusal, match=message):
        sequence(tmp_path, "a/1.png", "b/1.png", labels=labels)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"notes.txt": ""}, "no PNG or JPEG"),
        ({"1.png": "text"}, "1.png: This is not a complete PNG"),
        ({"1.png": picture("1", 0, (6000, 6000))}, "1.png: .* 25,000,000 pixels"),
        ({"1.png": picture(), "2.png": to_png(NOISE, "test-1")}, "different kinds"),
        ({"../1.png": picture()}, "leads out of the archive"),
        ({"C:\\1.png": picture()}, "leads out of the archive"),
        (
            dict.fromkeys(["201808010500.png", "201808010501.png", "key.png"], picture()),
            "'key.png'",
        ),
    ],
)
def test_bad_archives(tmp_path, contents, message):
    with pytest.raises(Refusal, match=message), open_images(archive(tmp_path, **contents)):
        pass


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_FILE_BYTES", "MAX_ARCHIVE_BYTES"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(members, limit, 1)
    with pytest.raises(Refusal, match=r"more than|larger than"):
        sequence(tmp_path, "1.png", "2.png")
