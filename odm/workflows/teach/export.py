"""A training set as a folder or a zip of images, with their labels in `labels.csv`."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sqlalchemy import select

from odm.errors import Refusal
from odm.imaging.framing import UNFRAMED
from odm.imaging.png import to_png
from odm.spreadsheet import to_csv
from odm.store.images import framing_of, origin_of
from odm.store.integrity import read_whole
from odm.store.schema import FrozenScene, Label
from odm.workflows.base.caller import Caller
from odm.workflows.base.names import file_stem
from odm.workflows.teach.datasets import find_dataset, labelled_scenes
from odm.workflows.teach.examples import examples_of

LARGEST_ZIP_MB = 500  # a download is held in the server's memory


def export_dataset(caller: Caller, name: str, folder: Path) -> None:
    find_dataset(caller, name)
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(f"{folder} is not empty. Choose a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in _exported(caller, name):
        (folder / file).write_bytes(content)


def too_large_to_zip(caller: Caller, name: str) -> bool:
    """Judged by its stored images, so that a page can say so before anybody waits."""
    own = select(FrozenScene.images).join(Label).where(FrozenScene.encoding.is_not(None))
    own = own.where(Label.dataset_id == find_dataset(caller, name).id)
    with caller.workspace.read() as db:
        files = [images[-1] for images in db.scalars(own)]
    paths = filter(Path.exists, (caller.workspace.files / file for file in files))
    return sum(path.stat().st_size for path in paths) > LARGEST_ZIP_MB * 1e6


def dataset_zip(caller: Caller, name: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file, content in _exported(caller, name):
            archive.writestr(file, content)
            if buffer.tell() > 2 * LARGEST_ZIP_MB * 1e6:  # masked JPEG files grow as PNG
                raise Refusal(f"The training set '{name}' is too large for a download.")
    return buffer.getvalue()


def _exported(caller: Caller, name: str) -> Iterator[tuple[str, bytes]]:
    """An imported image leaves as it came, unless it is cropped, masked or transparent."""
    examples = examples_of(caller, name, in_context=False)
    framings = {sector: framing_of(caller.workspace, sector) for sector in set(examples.sectors)}
    rows = []
    for number, (label, scene) in enumerate(labelled_scenes(caller, name)):
        if scene.images and framings[scene.sector] == UNFRAMED:
            stored = scene.images[-1]
            suffix, content = Path(stored).suffix, read_whole(caller.workspace, stored)
        else:
            origin = origin_of(caller.workspace, scene.images[-1]) if scene.images else None
            suffix, content = ".png", to_png(examples.images[number], examples.encoding, origin)
        file = f"{number + 1:06}-{file_stem(scene.sector)}{suffix}"
        yield file, content
        rows.append(
            {
                "file": file,
                "sector": scene.sector,
                scene.axis.value: scene.axis.written(scene.tick).item(),
                "level": label.level,
                "source": examples.source,
                "rule": label.rule,
                "votes": " ".join(
                    f"{rater}:{level}" for rater, level in sorted(label.votes.items())
                ),
                "evaluable": int(label.evaluable),
            }
        )
    yield "labels.csv", to_csv(pd.DataFrame(rows)).encode()
