"""Each sector's monitoring values: how many flights it may hold, and how many may enter."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass

from odm.errors import Refusal
from odm.store.workspace import read_setting, write_setting
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.sectors import find_sectors

LARGEST_VALUE = 9_999
NAMES = ("Aircraft", "Entries in 20 min", "Entries in 60 min")
_SETTING = "monitoring_values"


@dataclass(frozen=True)
class MonitoringValues:
    """The most that is still within. None where the centre has set none: there is no default."""

    occupancy: int | None = None
    entries_20: int | None = None
    entries_60: int | None = None

    def __post_init__(self) -> None:
        if not all(value is None or 1 <= value <= LARGEST_VALUE for value in astuple(self)):
            raise Refusal(f"A monitoring value is from 1 to {LARGEST_VALUE:,} flights, or empty.")


def monitoring_values(caller: Caller, sectors: Sequence[str]) -> dict[str, MonitoringValues]:
    caller.user()
    stored = caller.workspace.setting(_SETTING, {})
    return {name: MonitoringValues(**stored.get(name, {})) for name in sectors}


def set_monitoring_values(caller: Caller, sectors: Sequence[str], values: MonitoringValues) -> None:
    user, names = caller.supervisor(), [sector.name for sector in find_sectors(caller, sectors)]
    words = (f"{n.lower()} {v or 'none'}" for n, v in zip(NAMES, astuple(values), strict=True))
    with caller.workspace.write() as db:
        stored: Mapping[str, object] = read_setting(db, _SETTING, {})
        if any(stored.get(name, asdict(MonitoringValues())) != asdict(values) for name in names):
            write_setting(db, _SETTING, {**stored, **dict.fromkeys(names, asdict(values))})
            record(db, user, f"Set the monitoring values of {', '.join(names)}: {', '.join(words)}")
