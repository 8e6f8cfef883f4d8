"""Intervals and paired tests over answers.

The headline is the mean of the languages' means, so answers are resampled within each language.
Every language has a seed of its own: a figure does not change when another run or language is
added, and two runs' resamples are paired. Intervals leave out the luck of training.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import stdtr

from halluspan.metrics import METRICS

RESAMPLES = 2000
MEAN = "mean"
NAMES = {"iou": "IoU", "spearman": "Spearman"}


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, if it has one, and the format that it prints in."""

    value: float
    low: float = np.nan
    high: float = np.nan
    form: str = ".3f"

    @classmethod
    def of(cls, draws: pd.Series, form: str = ".3f") -> "Estimate":
        """From a figure's value in each row of `resamples`."""
        value, *others = np.asarray(draws, float)
        low, high = np.quantile(others, [0.025, 0.975])
        # A count of languages can lie outside its own resamples.
        return cls(value, np.minimum(low, value), np.maximum(high, value), form)

    def __str__(self) -> str:
        # A mean of short decimals often lies on a tie: the nudge settles it the same everywhere.
        value, low, high = (f"{x + 1e-11:{self.form}}" for x in (self.value, self.low, self.high))
        return (value if np.isnan(self.low) else f"{value} [{low}, {high}]").replace("-", "−")


def resamples(scores: pd.DataFrame, metric: str = "iou", by: str = "lang") -> pd.DataFrame:
    """A column of means for each group: in row 0 of its answers, then of each resample of them."""
    groups = scores.sort_values("id", key=lambda ids: ids.map(str)).groupby(by, observed=True)
    draws = {name: _weights(str(name), len(x)) @ x.to_numpy(float) for name, x in groups[metric]}
    return pd.DataFrame(draws)


def mean(scores: pd.DataFrame, metric: str, form: str = ".3f", by: str = "lang") -> Estimate:
    """The mean of the groups' means. A group of one answer leaves it no interval."""
    return Estimate.of(resamples(scores, metric, by).mean(axis=1, skipna=False), form)


def estimates(scores: pd.DataFrame, metric: str = "iou", by: str = "lang") -> pd.DataFrame:
    """value, low, high and n for each group, and last for the mean of the groups."""
    draws, sizes = resamples(scores, metric, by), scores[by].value_counts()
    found = [*(Estimate.of(draws[name]) for name in draws), mean(scores, metric, by=by)]
    table = pd.DataFrame(found, [*draws, MEAN]).drop(columns="form").rename_axis(by)
    return table.assign(n=[*sizes[draws.columns], sizes.sum()])


def gaps(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The scores of `first` less those of `second`, on the answers that they share."""
    both = first.merge(second[["id", "lang", *METRICS]], on=["id", "lang"], suffixes=("", "_2"))
    return both[["id", "lang"]].assign(**{name: both[name] - both[f"{name}_2"] for name in METRICS})


def p_value(gaps: pd.DataFrame, metric: str) -> float:
    """Of a two-sided paired t-test, stratified by language, with Satterthwaite's freedom."""
    groups = gaps.groupby("lang")[metric]
    total, variances = abs(groups.mean().sum()), groups.var() / groups.size()
    if variances.isna().any():
        return np.nan
    if variances.sum() < 1e-20:  # t is undefined, and the sign test stands in
        return 2.0 ** (1 - np.count_nonzero(gaps[metric])) if total > 1e-10 else 1.0
    freedom = variances.sum() ** 2 / (variances**2 / (groups.size() - 1)).sum()
    return 2 * stdtr(freedom, -total / np.sqrt(variances.sum()))


def holm(p_values: list[float]) -> np.ndarray:
    """Holm's step-down correction. A missing value stays missing, and is not counted."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p


@lru_cache(maxsize=64)
def _weights(name: str, size: int) -> np.ndarray:
    """Each answer's share of each resample: scipy's `bootstrap` would draw anew for every run."""
    drawn = np.random.default_rng(zlib.crc32(name.encode())).integers(size, size=(RESAMPLES, size))
    counts = np.bincount((drawn + size * np.arange(RESAMPLES)[:, None]).ravel(), None, drawn.size)
    return np.vstack([np.ones(size), counts.reshape(-1, size) * (1 if size > 1 else np.nan)]) / size
