"""The command that crops and masks a sequence of images."""

import io
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from odm.cli.root import NEW_FILE, note, print_table, with_caller, write_new
from odm.errors import Refusal
from odm.imaging.framing import BACKGROUNDS, UNFRAMED, Box, Framing

if TYPE_CHECKING:
    from odm.workflows.base.caller import Caller

_EDGES = ["left", "top", "right", "bottom"]


@click.command()
@click.argument("name")
@click.option("--crop", metavar="BOX", help="Keep only this part.")
@click.option("--mask", "masks", multiple=True, metavar="BOX", help="Also cover this part.")
@click.option("--no-crop", is_flag=True, help="Keep the whole image.")
@click.option("--unmask", multiple=True, type=int, metavar="N", help="Remove the mask N.")
@click.option("--no-masks", is_flag=True, help="Remove all masks that were set before.")
@click.option("--background", type=click.Choice(list(BACKGROUNDS)), help="Of transparent images.")
@click.option("--preview", type=NEW_FILE, help="Write the last image as raters see it, as PNG.")
@click.option("--dry-run", is_flag=True, help="Save nothing.")
@with_caller
def frame(
    caller: "Caller",
    name: str,
    crop: str | None,
    masks: tuple[str, ...],
    no_crop: bool,
    unmask: tuple[int, ...],
    no_masks: bool,
    background: str | None,
    preview: Path | None,
    dry_run: bool,
) -> None:
    """Crop a sequence's images to the radar window, mask a clock, or list what is set.

    A BOX is LEFT,TOP,RIGHT,BOTTOM from the top left corner of the whole image: in pixels of the
    sequence's last image, as 520,0,640,24, or in per cent, as 80%,0,100%,6%.
    """
    from odm.workflows.ingest import framings

    sequence = framings.find_sequence(caller, name)
    old, sample = sequence.framing, framings.sample_of(caller, sequence)
    size = sample.under(UNFRAMED).size

    def box(text: str) -> Box:
        parsed = Box.parse(text, size)
        if sample.is_small_copy and parsed != Box.parse(text, (size[0] * 2, size[1] * 2)):
            raise Refusal(
                f"'{sequence.name}' holds small copies, whose pixels may not be those of your "
                "files. Give the box in per cent, or import the files again."
            )
        return parsed

    if crop and no_crop:
        raise Refusal("Give either --crop or --no-crop.")
    if unknown := set(unmask) - set(range(1, len(old.masks) + 1)):
        raise Refusal(f"'{sequence.name}' has no mask {min(unknown)}.")
    kept = [mask for n, mask in enumerate(old.masks, 1) if not (no_masks or n in unmask)]
    framing = replace(
        old,
        crop=box(crop) if crop else None if no_crop else old.crop,
        masks=tuple(dict.fromkeys([*kept, *map(box, masks)])),
        background=BACKGROUNDS[background] if background else old.background,
    )
    if preview:
        sample.under(framing).save(content := io.BytesIO(), "PNG")
        write_new(preview, content.getvalue())
    if any((crop, masks, no_crop, unmask, no_masks, background)) and not dry_run:
        note(framings.set_framing(caller, sequence, framing))
    _print(framing, size)


def _print(framing: Framing, size: tuple[int, int]) -> None:
    boxes = {"image": Box(0, 0, 1, 1), "crop": framing.crop}
    boxes |= {f"mask {number}": mask for number, mask in enumerate(framing.masks, 1)}
    rows = (
        {"box": name, **dict(zip(_EDGES, box.pixels(size), strict=True))}
        for name, box in boxes.items()
        if box
    )
    print_table(rows, ["box", *_EDGES])
