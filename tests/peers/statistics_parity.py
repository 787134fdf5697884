"""Checks roadrisk's statistics and metrics against SciPy and scikit-learn.

The Rust test `statistics_match_scipy_and_scikit_learn` writes the cases and runs this script.
"""

import json
import math
import sys
import warnings
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn import metrics


def expected(x, y):
    """Each figure that the sample defines."""
    some, called, differences, later = y > 0, x >= 0.5, y - 2 * x, y[len(y) // 2 :]
    yield "mae", metrics.mean_absolute_error(y, x)
    yield "rmse", metrics.root_mean_squared_error(y, x)
    yield "zero_rate", np.mean(~some & ~called)
    if len(x) >= 3:
        yield "radius", np.sort(abs(y - x))[math.ceil((len(x) + 1) * 0.75) - 1]
    if some.any():
        yield "mape", metrics.mean_absolute_percentage_error(y[some], x[some])
        yield "average_precision", metrics.average_precision_score(some, x)
        yield "precision", metrics.precision_score(some, called, zero_division=0)
        yield "recall", metrics.recall_score(some, called)
        yield "f1", metrics.f1_score(some, called)
    if some.any() and not some.all():
        yield "auroc", metrics.roc_auc_score(some, x)
        yield "specificity", metrics.recall_score(~some, ~called)
        yield "balanced_accuracy", metrics.balanced_accuracy_score(some, called)
    if differences.std() > 0:
        test = stats.ttest_1samp(differences, 0)
        yield "t_p", test.pvalue
        yield "t_low", test.confidence_interval().low
        yield "wilcoxon_p", stats.wilcoxon(differences).pvalue
    if len(later) > 1 and x.std() + later.std() > 0:
        yield "welch_p", stats.ttest_ind(x, later, equal_var=False).pvalue
    if len(x) > 2 and x.std() > 0 and y.std() > 0:
        line = stats.linregress(x, y)
        yield "slope", line.slope
        yield "slope_p", line.pvalue


def main():
    warnings.simplefilter("ignore")
    checked, wrong = 0, 0
    for case in json.loads(Path(sys.argv[1]).read_text()):
        for name, theirs in expected(np.array(case["x"]), np.array(case["y"])):
            ours, checked = case["figures"][name], checked + 1
            if ours is None or not math.isclose(ours, theirs, rel_tol=1e-7, abs_tol=1e-7):
                print(f"{name} is {ours}, not {theirs}, for {case['x']} and {case['y']}")
                wrong += 1
    print(f"{checked} figures checked, {wrong} wrong")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
