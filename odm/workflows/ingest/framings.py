"""Cropping and masking a sequence, which a supervisor does once for all of its images."""

import shlex
import shutil
from dataclasses import dataclass

from PIL import Image as Pillow
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.imaging.framing import Framing
from odm.imaging.likeness import is_small_copy
from odm.imaging.pictures import framed
from odm.store.images import read_framing, write_framing
from odm.store.integrity import read_whole
from odm.store.schema import FrozenScene, Image, SectorRow
from odm.store.workspace import read_setting, write_setting
from odm.words import plural
from odm.workflows.assess.assessment import levels_folder
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.names import find_name
from odm.workflows.base.sectors import sector_named

MAX_MASKS = 20
CLOCK_WARNING = (
    "A clock or a date in the picture tells raters, and teaches the model, the time of day."
)


@dataclass(frozen=True)
class FramedSequence:
    name: str
    framing: Framing
    images: int
    removed: bool  # only the scenes that were put up for rating are left
    checked: bool  # a supervisor has saved a framing, if only one that hides nothing


@dataclass(frozen=True)
class Sample:
    """One image as it was imported. It is for supervisors only, since it hides nothing."""

    file: str
    content: bytes

    @property
    def cache_key(self) -> str:
        return self.file

    @property
    def is_small_copy(self) -> bool:
        return is_small_copy(self.content)

    def under(self, framing: Framing) -> Pillow.Image:
        return framed(self.content, framing)


def list_sequences(caller: Caller) -> list[FramedSequence]:
    """Those that can be framed. In ODM's own encoding every pixel has its meaning."""
    caller.supervisor()
    stored = select(SectorRow.name, func.count(Image.tick.distinct())).join(Image)
    stored = stored.where(SectorRow.encoding != ENCODING).group_by(SectorRow.id)
    stored = stored.order_by(SectorRow.id)
    frozen = select(FrozenScene.sector, func.count(FrozenScene.tick.distinct()))
    frozen = frozen.where(FrozenScene.encoding != ENCODING).group_by(FrozenScene.sector)
    found: dict[str, FramedSequence] = {}
    with caller.workspace.read() as db:
        for query in (stored, frozen):
            for name, count in db.execute(query).all():
                framing, checked = read_framing(db, name), read_setting(db, _checked_key(name))
                sequence = FramedSequence(name, framing, count, query is not stored, bool(checked))
                found.setdefault(name.casefold(), sequence)
    return list(found.values())


def find_sequence(caller: Caller, name: str) -> FramedSequence:
    sequences = {sequence.name: sequence for sequence in list_sequences(caller)}
    return sequences[find_name(name, sequences, "sequence of your own images")]


def unchecked_names(caller: Caller) -> list[str]:
    """The sequences that nobody has looked at for a clock."""
    return [s.name for s in list_sequences(caller) if not (s.checked or s.removed)]


def clock_reminder(name: str) -> str:
    return (
        f"{CLOCK_WARNING} If '{name}' shows one, mask it on the Import page or with "
        f"`odm sector frame {shlex.quote(name)} --mask LEFT,TOP,RIGHT,BOTTOM`."
    )


def sample_of(caller: Caller, sequence: FramedSequence, before_last: int = 0) -> Sample:
    caller.supervisor()
    own: ColumnElement[bool]
    if sequence.removed:
        tick, file = FrozenScene.tick, FrozenScene.digest
        own = (FrozenScene.sector == sequence.name) & FrozenScene.encoding.is_not(None)
    else:
        tick, file = Image.tick, Image.file
        own = Image.sector_id.in_(select(SectorRow.id).filter_by(name=sequence.name))
    query = select(func.max(file)).where(own).group_by(tick).order_by(tick.desc())
    with caller.workspace.read() as db:
        if (found := db.scalar(query.offset(before_last).limit(1))) is None:
            raise Refusal(f"The images of '{sequence.name}' were removed meanwhile.")
    return Sample(found, read_whole(caller.workspace, found))


def set_framing(caller: Caller, sequence: FramedSequence, framing: Framing) -> str:
    """`sequence` is as it was shown, so that nobody undoes a colleague's mask unseen."""
    user = caller.supervisor()
    if len(framing.masks) > MAX_MASKS:
        raise Refusal(f"A sequence takes at most {MAX_MASKS} masks. Crop it, or draw larger ones.")
    before = sector_named(caller, sequence.name)
    with caller.workspace.write() as db:
        if read_framing(db, sequence.name) != sequence.framing:
            raise Refusal(f"'{sequence.name}' was changed meanwhile, so nothing was saved.")
        write_framing(db, sequence.name, framing)
        set_checked(db, sequence.name, checked=True)
        record(db, user, f"Framed the images of {sequence.name}: {_in_words(framing)}")
    saved = f"Saved for {sequence.name}: {_in_words(framing)}."
    if framing == sequence.framing:
        return saved
    if before and not before.volumes:
        shutil.rmtree(levels_folder(caller.workspace, before), ignore_errors=True)
    return f"{saved} If a model has learnt from these images, train it again."


def set_checked(db: Session, name: str, *, checked: bool) -> None:
    write_setting(db, _checked_key(name), checked)


def _checked_key(name: str) -> str:
    return f"framing checked:{name.casefold()}"


def _in_words(framing: Framing) -> str:
    masks = len(framing.masks)
    return f"{'a' if framing.crop else 'no'} crop, {plural(masks, 'mask') if masks else 'no mask'}"
