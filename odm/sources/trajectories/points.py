"""What the readers of trajectories share."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from odm.airspace.sectors import SURFACE_FT
from odm.airspace.tracks import FLIGHT
from odm.airspace.trajectories import STEP_S, joined, joined_size
from odm.errors import Refusal
from odm.sources.files import MAX_ROWS
from odm.sources.recording import HIGHEST_FT, Recording, make_recording


def is_usable(points: pd.DataFrame) -> pd.Series:
    return (
        points["time_ms"].notna()
        & (points["icao24"] != "")
        & (points["latitude"].abs() <= 90)
        & points["longitude"].between(-180, 360)
        & points["altitude"].between(SURFACE_FT, HIGHEST_FT)
    )


def points_recording(
    format: str, points: pd.DataFrame, rows_read: int, notes: list[str], skipped: Mapping[str, int]
) -> Recording:
    points = points.assign(icao24=FLIGHT + points["icao24"])
    recording = make_recording(format, points, notes, skipped=skipped)
    return replace(recording, rows_read=rows_read, far_apart=True)


def as_tracks(recording: Recording) -> Recording:
    """With its points joined, if it is one of trajectories."""
    if not recording.far_apart:
        return recording
    if (size := joined_size(recording.reports)) > MAX_ROWS:
        raise Refusal(
            f"Joined, the flights have {size:,} positions, and the limit is {MAX_ROWS:,}. "
            "Split the file into days."
        )
    if not size:
        raise Refusal("No flight has two points in the air that could be joined.")
    note = f"Each flight's points were joined, with a position every {STEP_S} s."
    reports, notes = joined(recording.reports), [*recording.notes, note]
    return replace(recording, reports=reports, notes=notes, far_apart=False)
