"""A scene's indicators, or those of many, set against what is usual. In controllers' words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from odm.store.cache import cached
from odm.workflows.assess.assessment import StoredDay
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import starter
from odm.workflows.base.sectors import StoredSector, days_of

USUAL_DAYS = 7
FEWEST_MINUTES = 30  # before anything counts as usual

# What is counted, for one and for several.
WORDS = {
    "aircraft": ("aircraft", "aircraft"),
    "conflicts": ("predicted conflict", "predicted conflicts"),
    "changing_level": ("changing level", "changing level"),
    "inbound": ("about to enter", "about to enter"),
    "turning": ("turning", "turning"),
    "close_pairs": ("close pair", "close pairs"),
    "crossings": ("crossing", "crossings"),
}
_ALWAYS = ("aircraft", "conflicts", "changing_level")
_QUANTILES = 0.25, 0.75, 0.95  # the middle half of all minutes is usual, and above the last is rare
_NOTABLE = 0.5  # standard deviations


def counts_of(indicators: pd.DataFrame) -> pd.DataFrame:
    """The columns `WORDS`."""
    changing = indicators["climbing"] + indicators["descending"]
    return indicators.assign(changing_level=changing)[list(WORDS)].astype(float)


def usual_counts(caller: Caller, sector: StoredSector, day: int) -> pd.DataFrame:
    """A row for each of the sector's minutes with data, in the `USUAL_DAYS` up to this one."""
    days = sorted({day, *(d for d in days_of(caller, sector) if 0 <= day - d < USUAL_DAYS)})
    return pd.concat(_day_counts(StoredDay.of(caller, recorded), sector) for recorded in days)


@cached
def _day_counts(stored: StoredDay, sector: StoredSector) -> pd.DataFrame:
    # Indicators are the same under every model, and the starter is the quickest.
    return counts_of(stored.assess([sector], starter())[sector.name].scenes)


def sentence(counts: Mapping[str, float], usual: pd.DataFrame) -> str:
    """Such as "14 aircraft, far more than the usual 5 to 9; 3 predicted conflicts; ..."."""
    parts, extras = [], []
    for name, (one, several) in WORDS.items():
        count, history = round(counts[name]), usual[name].to_numpy().round()
        text = f"{count or 'no' if name != 'changing_level' else count or 'none'} "
        text += one if count == 1 else several
        if len(history) < FEWEST_MINUTES:
            parts += [text] * (name in _ALWAYS)
            continue
        low, high, rare = np.quantile(history, _QUANTILES, method="inverted_cdf").astype(int)
        span = " to ".join(dict.fromkeys(map(str, (low, high))))
        more = (
            f"{'far ' * int(count > rare + 1)}more than the usual {span}"
            if high
            else "usually none"
        )
        if name not in _ALWAYS:
            extras += [((history < count).mean(), f"{text}, {more}")] * int(count > rare)
        elif count > high:
            parts.append(f"{text}, {more}")
        elif name == "aircraft" and count:
            parts.append(f"{text}, {f'fewer than the usual {span}' if count < low else 'as usual'}")
        else:
            parts.append(text)
    parts += [text for _, text in sorted(extras)[-1:]]
    return "; ".join(parts).capitalize() + "."


def shared_traits(chosen: pd.DataFrame, everything: pd.DataFrame) -> pd.DataFrame:
    """By count: the `mean` of the chosen scenes, the `usual` one, and whether that is `notable`.

    The most distinctive come first. Imported images have no counts, and give no rows.
    """
    mean, usual = chosen[list(WORDS)].mean(), everything[list(WORDS)]
    distance = ((mean - usual.mean()) / usual.std(ddof=0).clip(lower=1e-6)).abs().dropna()
    traits = pd.DataFrame({"mean": mean, "usual": usual.mean(), "notable": distance >= _NOTABLE})
    return traits.loc[distance.index[np.argsort(-distance.to_numpy(), kind="stable")]]
