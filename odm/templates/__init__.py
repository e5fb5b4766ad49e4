"""The HTML templates of what can be printed. They escape every value, so users' text stays text."""

from functools import cache
from pathlib import Path

import jinja2


@cache
def load_template(path: Path) -> jinja2.Template:
    """It can include the others in its folder, and extend `printable.html`."""
    loader = jinja2.FileSystemLoader([path.parent, Path(__file__).parent])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template(path.name)
