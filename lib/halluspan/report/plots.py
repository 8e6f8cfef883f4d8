"""The look of every figure."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes


def use_style() -> None:
    plt.style.use(Path(__file__).with_name("style.mplstyle"))


def dots(axes: Axes, rows: pd.DataFrame, label: str | None = None, shift: float = 0) -> None:
    """A line for each row, from the top: its `value` as a dot, in its interval `low` to `high`.

    `shift` moves them down by a share of a row, so that one series does not hide another.
    """
    names = list(map(str, rows.index))
    axes.yaxis.update_units(names)
    places = axes.yaxis.convert_units(names) + shift
    [points] = axes.plot(rows.value, places, "o", label=label)
    axes.hlines(places, rows.low, rows.high, points.get_color(), lw=1.2)
    axes.set_ylim(len(rows) - 0.5, -0.5)
