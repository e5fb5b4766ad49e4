"""Where the files that ship with the product lie."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
STARTER = ASSETS / "starter.safetensors"
STARTER_MAP = ASSETS / "starter-map.safetensors"
IMAGE_STARTER = ASSETS / "image-starter.safetensors"
OUTLOOK_WEIGHTS = ASSETS / "outlook.json"
SHIPPED_MAPS = {STARTER: STARTER_MAP, IMAGE_STARTER: ASSETS / "image-starter-map.safetensors"}
