"""A recorded day, thinned and imported as plans, against the levels of the recording itself.

python -m benchmarks plans         the Swiss day
python -m benchmarks plans demo    the simulated day
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.workspaces import as_plans, demo_caller, swiss_caller
from odm.store.workspace import Workspace
from odm.workflows.assess.timeline import timeline_tables
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.plan_imports import add_plans

CASES = ((0, 0), (5, 1), (5, 2), (5, 3))  # the error in minutes, and its seed


def levels(caller, **options):
    return pd.concat(timeline_tables(caller, list_sectors(caller), **options)).dropna(
        subset="level"
    )


def main(recorded):
    record = levels(recorded)
    print("| Error | Scenes | Count within one | Level within one | Level equal | Range holds | Levels in it | Seconds |")  # noqa: E501 # fmt: skip
    print("|---" * 8 + "|")
    for error_min, seed in CASES:
        with tempfile.TemporaryDirectory() as folder:
            caller = Caller.at_terminal(Workspace(Path(folder)))
            save_sectors(caller, [sector.airspace for sector in list_sectors(recorded)])
            add_plans(caller, [("plans", as_plans(recorded, error_min, seed))])
            began = time.process_time()
            planned = levels(caller, planned=True)
            spent_s = time.process_time() - began
        # A scene that the plans leave without a level counts as a miss.
        both = record.merge(planned, "left", ["sector", "time"], suffixes=("_true", ""))
        count, level = ((both[c] - both[f"{c}_true"]).abs() for c in ("aircraft", "level"))
        held = both["level_true"].between(both["low"], both["high"])
        shares = [hit.fillna(False).mean() for hit in (count <= 1, level <= 1, level == 0, held)]
        cells = [
            f"{error_min} min, seed {seed}" if error_min else "None",
            f"{len(both):,}",
            *(f"{share:.1%}" for share in shares),
            f"{np.mean(both['high'] - both['low'] + 1):.1f}",
            f"{spent_s:.0f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(demo_caller() if sys.argv[1:] == ["demo"] else swiss_caller())
