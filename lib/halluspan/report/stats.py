"""Intervals and paired tests over answers.

The headline is the mean of the languages' means, so answers are resampled within each language.
Every language has a seed of its own: a figure does not change when another run or language is
added. The intervals cover the choice of answers, not the seed of training.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy import stats

from halluspan.metrics import METRICS

RESAMPLES = 2000
LEVEL = 0.05
MEAN = "mean"
NAMES = {"iou": "IoU", "spearman": "Spearman"}


def estimates(
    scores: pd.DataFrame, metrics: Sequence[str] = METRICS, by: str = "lang"
) -> pd.DataFrame:
    """`by`, metric, value, low, high and n for each group, and for the mean of the groups.

    A group of one answer has no interval, and then neither has the mean.
    """
    groups = _groups(scores, metrics, by)
    means = np.array([values.mean(1) for values in groups.values()])
    draws = np.array([values @ _weights(name, values.shape[1]) for name, values in groups.items()])
    low, high = np.quantile([*draws, draws.mean(0)], [LEVEL / 2, 1 - LEVEL / 2], axis=-1)
    sizes = [values.shape[1] for values in groups.values()]
    return pd.DataFrame(
        {
            by: np.repeat([*groups, MEAN], len(metrics)),
            "metric": list(metrics) * (len(groups) + 1),
            "value": np.ravel([*means, means.mean(0)]),
            "low": low.ravel(),
            "high": high.ravel(),
            "n": np.repeat([*sizes, sum(sizes)], len(metrics)),
        }
    )


def differences(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame | None:
    """The estimates of `first` less `second` on the ids they share; None if they share none.

    `p` is that of a two-sided paired t-test, stratified by language for the mean. `p_holm` is
    corrected over the languages; the mean is one test, and keeps its `p`.
    """
    both = first.merge(second, on=["id", "lang"], suffixes=("", "_second"))
    if both.empty:
        return None
    gaps = both.assign(**{name: both[name] - both[f"{name}_second"] for name in METRICS})
    groups = list(_groups(gaps, METRICS, "lang").values())
    each, overall = np.array([_p_value([group]) for group in groups]), _p_value(groups)
    adjusted = np.column_stack([holm(column) for column in each.T])
    return estimates(gaps).assign(
        p=np.ravel([*each, overall]), p_holm=np.ravel([*adjusted, overall])
    )


def holm(p_values: Sequence[float] | np.ndarray | pd.Series) -> np.ndarray:
    """Holm's step-down correction. A missing value stays missing, and is not counted."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p


def corrected(found: pd.DataFrame) -> pd.DataFrame:
    """Several runs' or trials' differences, with the means' `p_holm` corrected over them all."""
    means = found[found.lang == MEAN].groupby("metric").p.transform(holm)
    return found.assign(p_holm=means.combine_first(found.p_holm))


def rate(flags: pd.Series) -> dict[str, float]:
    """value, low, high and n of a share. Wilson's interval holds near 0, unlike the bootstrap."""
    interval = stats.binomtest(int(flags.sum()), len(flags)).proportion_ci(1 - LEVEL, "wilson")
    return {"value": flags.mean(), "low": interval.low, "high": interval.high, "n": len(flags)}


def _groups(scores: pd.DataFrame, metrics: Sequence[str], by: str) -> dict[str, np.ndarray]:
    """Each group's (metrics, answers), in an order that does not depend on the file's."""
    ordered = scores.sort_values([by, "id"])
    values, names = ordered[list(metrics)].to_numpy(float).T, ordered[by].to_numpy(str)
    return {name: values[:, names == name] for name in dict.fromkeys(names.tolist())}


@lru_cache(maxsize=32)
def _weights(name: str, size: int) -> np.ndarray:
    """Each answer's share of each resample.

    scipy's `bootstrap` gives the same intervals, but draws anew for each of a report's thousand
    groups, which takes several times as long as a product with these.
    """
    if size < 2:
        return np.full((size, RESAMPLES), np.nan)
    drawn = np.random.default_rng(zlib.crc32(name.encode())).integers(size, size=(RESAMPLES, size))
    places = drawn * RESAMPLES + np.arange(RESAMPLES)[:, None]
    return np.bincount(places.ravel(), minlength=drawn.size).reshape(size, RESAMPLES) / size


def _p_value(groups: list[np.ndarray]) -> np.ndarray:
    """That the groups' mean differences sum to 0, with Welch and Satterthwaite's freedom."""
    sizes = np.array([[group.shape[1]] for group in groups])
    if sizes.min() < 2:
        return np.full(len(groups[0]), np.nan)
    total = np.sum([group.mean(1) for group in groups], axis=0)
    variances = np.array([group.var(1, ddof=1) for group in groups]) / sizes
    variance = variances.sum(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / (variances**2 / (sizes - 1)).sum(0)
        p = 2 * stats.t.sf(abs(total) / np.sqrt(variance), freedom)
    # Where the differences do not vary, t is undefined: the sign test stands in.
    signs = sum(np.count_nonzero(group, axis=1) for group in groups)
    return np.where(variance > 1e-20, p, np.where(abs(total) > 1e-10, 2.0 ** (1 - signs), 1))
