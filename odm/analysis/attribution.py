"""Which flights make a scene's level: the model is asked again without each of them."""

import numpy as np
import pandas as pd

from odm.airspace.scenes import Scenes, without_each
from odm.learning.model import Model


def contributions(model: Model, scene: Scenes) -> pd.Series:
    """By row of `scene.aircraft`, how far the unrounded level falls without it. Largest first."""
    if scene.aircraft.empty:
        return pd.Series(dtype=float)
    lacking = without_each(scene)
    aircraft = pd.concat(
        [lacking.aircraft, scene.aircraft.assign(scene=len(lacking))], ignore_index=True
    )
    with_whole = Scenes(scene.sector, np.append(lacking.times_s, scene.times_s), aircraft)
    score = model.assess_scenes(with_whole, in_sequence=False).score
    return pd.Series(score[-1] - score[:-1]).sort_values(ascending=False, kind="stable")
