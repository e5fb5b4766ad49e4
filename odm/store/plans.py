"""Flight plans on disk: a Parquet file of points for each import and UTC day of departure."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import select

from odm.store.integrity import whole
from odm.store.schema import PlanFile
from odm.store.tracks import parquet_bytes
from odm.store.workspace import Workspace, file_name
from odm.times import DAY_S


def departure_days(points: pd.DataFrame) -> NDArray[np.int64]:
    """For each of the points that `trajectories.numbered_flights` gives, counted from 1970."""
    return points.groupby("flight")["time_ms"].transform("min").to_numpy(np.int64) // (DAY_S * 1000)


def make_plan_file(points: pd.DataFrame) -> tuple[PlanFile, bytes]:
    """Of one day of departure: a row to commit with an import, once its content has been `put`."""
    content = parquet_bytes(pa.Table.from_pandas(points, preserve_index=False))
    first_s, last_s = (int(time_ms // 1000) for time_ms in points["time_ms"].agg(["min", "max"]))
    return PlanFile(first_s=first_s, last_s=last_s, file=file_name(content, ".parquet")), content


def plan_files_between(workspace: Workspace, start_s: int, end_s: int) -> list[PlanFile]:
    with workspace.read() as db:
        query = select(PlanFile).where(PlanFile.last_s >= start_s, PlanFile.first_s <= end_s)
        return list(db.scalars(query.order_by(PlanFile.id)))


def read_points(workspace: Workspace, file: PlanFile) -> pd.DataFrame:
    return pd.read_parquet(whole(workspace, file.file), use_threads=False)
