"""Made-up screenshots of a radar display, with a clock in a colour that nothing else has."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw, PngImagePlugin

SIZE = 640, 400
CLOCK = 540, 0, 640, 24
SECRET = "taken at five past five"


def screenshot(number, kind="PNG", size=SIZE):
    rng = np.random.default_rng(number)
    image = Image.new("RGB", size, (12, 20, 28))
    pen = ImageDraw.Draw(image)
    for x, y in rng.integers(40, np.subtract(size, 60), (3 + number % 5 * 4, 2)).tolist():
        pen.rectangle((x, y, x + 4, y + 4), outline=(120, 240, 140))
        pen.text((x + 8, y - 12), f"ABC{x}\n{y}", fill=(120, 240, 140))
    pen.text((size[0] - 90, 6), f"05:{number % 60:02}:00 UTC", fill=(255, 0, 255))
    (text := PngImagePlugin.PngInfo()).add_text("Comment", SECRET)
    (exif := Image.Exif())[0x010E] = SECRET
    image.save(content := io.BytesIO(), kind, pnginfo=text, exif=exif, comment=SECRET, quality=95)
    return content.getvalue()


def write_screenshots(folder, numbers, name="2026-06-01T05-{:02}-00Z.png", **how):
    for number in numbers:
        (path := folder / name.format(number)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(screenshot(number, "JPEG" if name.endswith("jpg") else "PNG", **how))
    return folder


def shows_clock(pixels):
    red, green, blue = np.moveaxis(np.asarray(pixels, int), -1, 0)
    return bool((np.minimum(red, blue) - green > 12).any())


def sent(src):
    """The bytes of a data URL, and their pixels."""
    content = base64.b64decode(src.partition(",")[2])
    return content, np.asarray(Image.open(io.BytesIO(content)))
