import zlib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from halluspan.metrics import summarise
from halluspan.report.stats import Estimate, estimates, gaps, holm, p_value

from .made_up import scores

SIZES = {"de": 200, "en": 50}


def iou(table, lang="mean"):
    return table.loc[lang]


def test_the_mean_weighs_languages_equally_as_the_scorer_does():
    table = pd.concat([scores(0.2, {"de": 200}), scores(0.8, {"en": 10})])
    assert iou(estimates(table)).value == pytest.approx(summarise(table)["mean"]["iou"])
    assert iou(estimates(table)).value == pytest.approx(0.5, abs=0.05)


def test_the_interval_is_as_wide_as_theory_says():
    table = scores(0.5, SIZES)
    error = np.sqrt((table.groupby("lang").iou.sem() ** 2).sum()) / 2
    found = iou(estimates(table))
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.08)


def test_a_languages_interval_is_that_of_scipys_bootstrap():
    table = scores(0.5, {"en": 50}).sort_values("id")
    rng = np.random.default_rng(zlib.crc32(b"en"))
    expected = stats.bootstrap([table.iou], np.mean, n_resamples=2000, method="percentile", rng=rng)
    found = iou(estimates(table), "en")
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval)


def test_intervals_depend_on_neither_row_order_nor_other_languages():
    table = scores(0.5, SIZES)
    assert estimates(table).equals(estimates(table.sample(frac=1, random_state=0)))
    assert iou(estimates(table), "en").equals(iou(estimates(table[table.lang == "en"]), "en"))


def test_one_answer_gives_no_interval_and_no_p():
    sizes = {"de": 1, "en": 5}
    found = gaps(scores(0.5, sizes), scores(0.4, sizes, 1))
    assert iou(estimates(found))[["low", "high"]].isna().all() and np.isnan(p_value(found, "iou"))
    assert iou(estimates(found), "en").notna().all()


def test_tests_are_paired_by_id_and_match_scipy():
    first, second = scores(0.52, SIZES), scores(0.5, SIZES, 1)
    found = gaps(first, second.iloc[:9:-1])
    expected = stats.ttest_rel(first.iou[10:200], second.iou[10:200]).pvalue
    assert p_value(found[found.lang == "de"], "iou") == pytest.approx(expected)
    # A sum of two languages' differences is Welch's test of one against the other's negative.
    each = first.iou - second.iou
    welch = stats.ttest_ind(each[10:200], -each[200:], equal_var=False).pvalue
    assert p_value(found, "iou") == pytest.approx(welch)


def test_constant_differences_are_not_overrated():
    table = scores(0.5, {"en": 3})
    assert p_value(gaps(table, table), "iou") == 1
    assert p_value(gaps(table.assign(iou=table.iou + 0.1), table), "iou") == 0.25


def test_holm():
    found = holm([0.04, 0.01, np.nan, 0.03, 0.6])
    assert found == pytest.approx([0.09, 0.04, np.nan, 0.09, 0.6], nan_ok=True)


def test_a_count_lies_within_its_interval():
    assert str(Estimate.of(pd.Series([14, *[11, 12, 13] * 30]), ".0f")) == "14 [11, 14]"
