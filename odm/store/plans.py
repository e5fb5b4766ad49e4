"""Flight plans on disk: a Parquet file of points for each import and UTC day of departure."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from sqlalchemy import select

from odm.store.integrity import whole
from odm.store.schema import PlanFile
from odm.store.tracks import parquet_bytes
from odm.store.workspace import Workspace, file_name
from odm.times import DAY_S


def make_plan_files(points: pd.DataFrame) -> Iterator[tuple[PlanFile, bytes]]:
    """Rows to commit with an import, once their contents have been `put`.

    `points` are as `trajectories.numbered_flights` gives them.
    """
    departure_ms = points.groupby("flight")["time_ms"].transform("min")
    for _, part in points.groupby(departure_ms // (DAY_S * 1000)):
        content = parquet_bytes(pa.Table.from_pandas(part, preserve_index=False))
        first_s, last_s = (int(time_ms // 1000) for time_ms in part["time_ms"].agg(["min", "max"]))
        yield PlanFile(first_s=first_s, last_s=last_s, file=file_name(content, ".parquet")), content


def plan_files_between(workspace: Workspace, start_s: int, end_s: int) -> list[PlanFile]:
    with workspace.read() as db:
        query = select(PlanFile).where(PlanFile.last_s >= start_s, PlanFile.first_s <= end_s)
        return list(db.scalars(query.order_by(PlanFile.id)))


def read_points(workspace: Workspace, file: PlanFile) -> pd.DataFrame:
    return pd.read_parquet(whole(workspace, file.file), use_threads=False)
