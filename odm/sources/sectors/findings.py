"""What the readers of sector files collect: the sectors, and what was skipped or assumed."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from odm.airspace.sectors import Sector
from odm.errors import Refusal
from odm.sources.files import quoted

MAX_NAME_LENGTH = 80
_MOST_SKIPPED = 50  # that are named


def sector_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise Refusal(f"A sector needs a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    return name


class Findings:
    """A sector with an unusable part is skipped whole, as the rest would give too low counts."""

    def __init__(self) -> None:
        self._sectors: dict[str, Sector] = {}  # by name in lower case, as in a workspace
        self._notes: list[tuple[str, str]] = []
        self.skipped: dict[str, str] = {}  # name -> what it is, and why
        self.centres: dict[str, str] = {}  # by name in lower case, where a file lists them apart

    @property
    def sectors(self) -> list[Sector]:
        skipped = {name.casefold() for name in self.skipped}
        return [
            replace(sector, centre=self.centres.get(key, sector.centre))
            for key, sector in self._sectors.items()
            if skipped.isdisjoint(map(str.casefold, (key, *sector.parts)))
        ]

    def add(self, sector: Sector) -> None:
        if self._sectors.get(sector.name.casefold(), sector).volumes != sector.volumes:
            raise Refusal("It is given twice, in two different ways.")
        self.put(sector)

    def put(self, sector: Sector) -> None:
        self._sectors[sector.name.casefold()] = sector

    def note(self, text: str, about: str = "") -> None:
        self._notes.append((about, text))

    @contextmanager
    def skipping(self, name: str, title: str = "") -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            self.skipped.setdefault(name, f"{title or f'Sector {quoted(name)}'}: {refusal}")

    def chosen(self, beginnings: Sequence[str] = ()) -> tuple[list[Sector], list[str]]:
        """The sectors whose name or centre begins so, with their parts, and the notes on them."""
        wanted = tuple(text.casefold() for text in beginnings) or ("",)

        def is_wanted(name: str, centre: str = "") -> bool:
            centre = centre or self.centres.get(name.casefold(), "")
            return name.casefold().startswith(wanted) or centre.casefold().startswith(wanted)

        sectors = self.sectors
        names = {n for s in sectors if is_wanted(s.name, s.centre) for n in (s.name, *s.parts)}
        reasons = [reason for name, reason in self.skipped.items() if is_wanted(name)]
        skipped = [f"Skipped {reason[0].lower()}{reason[1:]}" for reason in reasons[:_MOST_SKIPPED]]
        if more := len(reasons) - len(skipped):
            skipped.append(f"Skipped {more:,} more.")
        if reasons and not names:
            raise Refusal(
                reasons[0] + f" No sector of {len(reasons):,} is usable." * (len(reasons) > 1)
            )
        if sectors and not names:
            raise Refusal(
                f"No sector's name or centre begins with {' or '.join(map(quoted, beginnings))}."
            )
        notes = [f"{n}: {text}" if n else text for n, text in self._notes if n in names or not n]
        return [sector for sector in sectors if sector.name in names], skipped + notes
