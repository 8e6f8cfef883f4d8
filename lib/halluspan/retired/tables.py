"""Cells, rows and pages, in their released forms."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from halluspan import highlight
from halluspan.page import single_page
from halluspan.report.outcomes import Run
from halluspan.report.stats import LEVEL
from halluspan.report.table import number


class Highlight(highlight.Highlight):
    def page(self) -> str:
        return single_page(self)


def ours(run: Run) -> pd.DataFrame:
    return run.estimates


def interval(row: Mapping[str, Any], sign: str = "") -> str:
    """`value [low, high]`, with a star if the row has a corrected p below the level."""
    text = number(row["value"], sign=sign)
    if pd.notna(row.get("low")):
        text += f" [{number(row['low'], sign=sign)}, {number(row['high'], sign=sign)}]"
    return text + ("*" if row.get("p_holm", 1) < LEVEL else "")


def difference(row: Mapping[str, Any]) -> str:
    return interval(row, "+")


def p_value(row: Mapping[str, Any]) -> str:
    return "<0.001" if row["p_holm"] < 0.001 else number(row["p_holm"])


def cells(rows: pd.DataFrame, show: Callable[[Any], str], *keys: str) -> pd.Series:
    """The text of each row, indexed by the key columns."""
    return pd.Series(list(map(show, rows.to_dict("records"))), rows.set_index(list(keys)).index)
