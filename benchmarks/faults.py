"""Counts in simulated traffic with random mixes of the faults of ordinary surveillance."""

import numpy as np

from odm.airspace.tracks import MOTION
from tests.faults import FAULTS, MINUTES_S, trial

# What the reports lack, how many flights are flown, and how many recordings are made.
KINDS = {
    "Complete reports": ([], 25, 400),
    "Dense traffic": ([], 120, 50),
    "No callsigns": (["callsign"], 25, 150),
    "No velocities": (MOTION, 25, 150),
}


def main() -> None:
    random = np.random.default_rng(0)
    for name, (lacking, flights, recordings) in KINDS.items():
        errors, heard = [], []
        for seed in random.integers(2**32, size=recordings):
            made = trial(seed, [f for f in FAULTS if random.random() < 0.4], flights, lacking)
            errors.append(made.errors())
            heard.append(made.deaf_s > MINUTES_S)
        error = np.abs(errors)
        counted = error[~np.isnan(error)]
        print(
            f"{name}: {error.size:,} minutes, within one {np.mean(counted <= 1):.2%}, "
            f"equal {np.mean(counted == 0):.2%}, "
            f"no data though heard {np.isnan(error[np.array(heard)]).mean():.2%}; "
            f"{(error > 1).any(axis=1).sum()} of {recordings} recordings are ever off by more",
            flush=True,
        )


if __name__ == "__main__":
    main()
