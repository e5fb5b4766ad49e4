import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from odm.errors import Refusal
from odm.imaging.backgrounds import background_for, marks_of
from odm.imaging.framing import UNFRAMED, Box, Framing
from odm.imaging.pictures import MASK_COLOUR, framed, upright
from odm.imaging.screen import for_screen
from tests.screenshots import sent

NOISE = np.random.default_rng(0).integers(0, 256, (30, 50, 3), dtype=np.uint8)


def saved(image, kind="PNG", **options):
    image.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        saved(Image.new("L", (30, 20), 128)),
        saved(Image.new("I;16", (30, 20), 128 * 256)),
        saved(Image.new("LA", (30, 20), (128, 255))),
        saved(Image.new("RGB", (30, 20), (128,) * 3).quantize()),
        saved(Image.new("RGB", (30, 20), (128,) * 3), "JPEG", exif=b"Exif\0\0broken"),
        saved(Image.new("CMYK", (30, 20), (0, 0, 0, 127)), "JPEG"),
    ],
)
def test_any_kind_of_image_becomes_rgb_at_its_own_size(content):
    assert np.array_equal(framed(content, UNFRAMED), np.full((20, 30, 3), 128))


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_as_its_exif_says(kind, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    content = saved(Image.fromarray(NOISE), kind, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    assert np.array_equal(framed(content, UNFRAMED), expected)


@pytest.mark.parametrize(
    ("mode", "clear", "ink", "options"),
    [
        ("RGBA", (0, 0, 0, 0), (0, 0, 0, 255), {}),
        ("LA", (0, 0), (0, 255), {}),
        ("P", (9, 9, 9), (0, 0, 0), {"transparency": 0}),
        ("RGB", (9, 9, 9), (0, 0, 0), {"transparency": (9, 9, 9)}),
        ("I;16", 7, 0, {"transparency": 7}),
    ],
)
def test_black_marks_on_any_kind_of_transparency_show(mode, clear, ink, options):
    (image := Image.new(mode, (9, 9), clear)).putpixel((4, 4), ink)
    content = saved(image, **options)
    pixels = framed(content, Framing(background=background_for(marks_of(upright(content)))))
    assert (pixels.getpixel((4, 4)), pixels.getpixel((0, 0))) == ((0, 0, 0), (255, 255, 255))


@pytest.mark.parametrize(
    ("colours", "grey"),
    [
        ([], None),
        (["white"], 0),
        (["lime", "yellow"], 0),
        (["blue"], 255),
        (["black", "red"], 255),
        (["white"] * 15 + ["black"], 128),
    ],
)
def test_the_background_hides_no_kind_of_mark(colours, grey):
    image = Image.new("RGBA", (90, 20))
    for number, colour in enumerate(colours):
        ImageDraw.Draw(image).line((5 * number, 0, 5 * number, 20), colour)
    assert background_for(marks_of(image)) == grey


def test_boxes_given_in_pixels_cover_those_pixels_whatever_the_size_and_the_crop():
    rng = np.random.default_rng(1)
    for _ in range(100):
        size = tuple(rng.integers(2, 120, 2).tolist())
        (left, right), (top, bottom) = (sorted(rng.choice(side + 1, 2, False)) for side in size)
        box = Box.parse(f"{left},{top},{right},{bottom}", size)
        content = saved(Image.new("RGB", size))
        expected = np.zeros((*size[::-1], 3))
        expected[top:bottom, left:right] = MASK_COLOUR
        assert np.array_equal(framed(content, Framing(masks=(box,))), expected)
        assert np.array_equal(
            framed(content, Framing(box, (box,))), expected[top:bottom, left:right]
        )


@pytest.mark.parametrize(
    "text", ["", "1,2,3", "1,2,3,4,5", "0,0,641,9", "9,0,9,9", "0,9,9,0", "-1,0,9,9", "0,0,nan,9"]
)
def test_bad_boxes(text):
    with pytest.raises(Refusal, match="left, top, right and bottom"):
        Box.parse(text, (640, 400))


def test_a_stored_framing_reads_back():
    stored = {"crop": [0, 0.1, 0.5, 1], "masks": [[0.8, 0, 1, 0.06]], "background": 255}
    framing = Framing(Box(0, 0.1, 0.5, 1), (Box.parse("80%, 0, 640, 6%", (640, 400)),), 255)
    assert Framing.from_json(stored) == framing == Framing.from_json(framing.to_json())


def test_a_picture_goes_without_loss_unless_that_is_too_much():
    assert np.array_equal(sent(for_screen(Image.fromarray(NOISE), 50, 10_000)["src"])[1], NOISE)
    photo = Image.fromarray(NOISE).resize((2000, 1200), Image.Resampling.BICUBIC)
    content, pixels = sent(for_screen(photo, 320, 40_000)["src"])
    assert pixels.shape == (192, 320, 3) and len(content) <= 40_000
