"""LightGBM on road-gnn's features, as a correction to graph-bayes.

roadrisk run --arm count --arm examples/boosted_trees.py:leaves=7,15
"""

from datetime import timedelta

import lightgbm
import numpy as np
import roadrisk
from numpy.typing import NDArray


class BoostedTrees(roadrisk.Model):
    def fit(self, task: roadrisk.Task) -> None:
        # Each of the last few years is predicted from the records before it.
        ends = [task.past.before(task.past.cutoff - timedelta(365 * back)) for back in range(4)]
        years = [(end.before(end.cutoff - timedelta(365)), end.counts(days=365)) for end in ends]
        years = [(past, crashes) for past, crashes in years if past.covered_days() >= 180]
        data = lightgbm.Dataset(
            np.concatenate([past.link_features() for past, _ in years]),
            np.concatenate([crashes for _, crashes in years]),
            init_score=np.log(np.concatenate([past.baseline() * 365 / 14 for past, _ in years]) + 1e-9),
        )
        leaves = int(task.options.get("leaves", 7))
        settings = {"objective": "poisson", "learning_rate": 0.03, "feature_fraction": 0.3, "verbose": -1}
        self.trees = lightgbm.Booster({**settings, "num_leaves": leaves, "seed": task.seed}, data)
        for epoch in range(1, int(task.options.get("epochs", 60)) + 1):
            self.trees.update()
            forecast = self.forecast(task.past) if epoch % 10 == 0 else None
            task.report(epoch, self.trees.eval_train()[0][2], forecast)

    def forecast(self, past: roadrisk.Past) -> NDArray[np.float64]:
        return np.asarray(past.baseline() * self.trees.predict(past.link_features()))
