"""The look of every figure, and the plots that need no folder of results.

Figures are made without pyplot, so they need no display and leave no global state. Series differ
in marker or line as well as in colour, which is from Okabe and Ito's colour-blind-safe palette.
"""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator
from PIL import Image

from halluspan.files import atomic

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#666666"
STYLE = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "figure.dpi": 110,
    "figure.titlesize": 10,
    "font.size": 8.5,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
}
FORMATS: dict[str, dict[str, Any]] = {
    ".png": {"Software": None},
    ".pdf": {"Creator": None, "Producer": None, "CreationDate": None},
}
"""Each suffix, with the metadata that would make two builds differ."""


class Plot(Figure):
    """A figure that shows itself in a notebook, and saves the same bytes each time."""

    def write(self, folder: Path, name: str) -> list[Path]:
        paths = [folder / f"{name}{suffix}" for suffix in FORMATS]
        for path in paths:
            with atomic(path) as scratch:
                scratch.write_bytes(self._drawn(path.suffix))
        return paths

    def _repr_png_(self) -> bytes:
        """With a palette, which keeps a notebook of many figures small."""
        drawn = Image.open(io.BytesIO(self._drawn(".png"))).convert("RGB")
        drawn.quantize(method=Image.Quantize.MAXCOVERAGE).save(image := io.BytesIO(), "png")
        return image.getvalue()

    def _drawn(self, suffix: str) -> bytes:
        with style.context(["default", STYLE]):
            self.savefig(image := io.BytesIO(), format=suffix[1:], metadata=FORMATS[suffix])
        self.set_layout_engine("none")  # a second layout would take time, and move things a little
        return image.getvalue()


@contextmanager
def canvas(
    title: str, note: str = "", size: tuple[float, float] = (7, 3), panels: int = 1
) -> Iterator[tuple[Plot, list[Axes]]]:
    """A titled figure and its panels, side by side on one y axis, with `note` in small print."""
    lines = textwrap.wrap(note, int(size[0] * 19))
    with style.context(["default", STYLE]):
        figure = Plot((size[0], size[1] + 0.12 * len(lines)), layout="constrained")
        figure.suptitle(title)
        if lines:
            figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=6.5, color=GREY)
        yield figure, list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])


def dots(
    axes: Axes, rows: pd.DataFrame, places: Any, series: int = 0, across: bool = False, **look: Any
) -> None:
    """Each row's `value` as a dot and its interval as a line; `across` puts values on x."""
    colour = PALETTE[series % len(PALETTE)]
    points = (rows.value, places) if across else (places, rows.value)
    axes.plot(*points, MARKERS[series % len(MARKERS)], color=colour, **look)
    if "low" in rows:
        (axes.hlines if across else axes.vlines)(places, rows.low, rows.high, colour, lw=1.2)


def legend_above(axes: Axes) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.1)


def samples_per_language(counts: pd.DataFrame, note: str = "") -> Plot:
    """Bars from dataset.csv: `train` and `test` by `lang`, which may be the index."""
    counts = counts.set_index("lang") if "lang" in counts else counts
    places = np.arange(len(counts))
    with canvas("Samples per language", note, (7, 2.6)) as (figure, [axes]):
        axes.bar(places - 0.2, counts["train"], 0.4, label="training")
        axes.bar(places + 0.2, counts["test"], 0.4, label="test")
        axes.set_xticks(places, counts.index)
        axes.set_ylabel("Answers")
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.grid(False, axis="x")
        legend_above(axes)
    return figure


def learning_curves(curves: pd.DataFrame, note: str = "") -> Plot:
    """From curves.csv: the loss of each fold, faint, and the mean of the folds."""
    losses = {"training_loss": "training", "held_out_loss": "held out"}
    with canvas("Learning curves", note, (5, 3)) as (figure, [axes]):
        for series, (column, label) in enumerate(losses.items()):
            folds = curves.pivot(index="epoch", columns="fold", values=column)
            colour = PALETTE[series]
            axes.plot(folds, color=colour, alpha=0.3, lw=0.8)
            axes.plot(folds.mean(axis=1), color=colour, marker=MARKERS[series], label=label)
        axes.set(xlabel="Epoch", ylabel="Loss")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        legend_above(axes)
    return figure


def calibration(calibration: pd.DataFrame, note: str = "") -> Plot:
    """From calibration.csv: the share of characters marked in gold, by predicted probability."""
    with canvas("Calibration", note, (5, 3.8)) as (figure, [axes]):
        axes.plot([0, 1], [0, 1], "--", color=GREY, lw=0.8)
        for series, (stage, bins) in enumerate(calibration.groupby("stage", sort=False)):
            axes.plot(bins.predicted, bins.observed, marker=MARKERS[series], label=stage)
        axes.set(xlabel="Predicted probability", ylabel="Share of characters marked in gold")
        legend_above(axes)
    return figure


def by_group(groups: pd.DataFrame, title: str, note: str = "") -> Plot:
    """`value` with its interval, and `n`, for each group that the first column names."""
    places = np.arange(len(groups))
    with canvas(title, note, (7, 1 + 0.19 * len(groups))) as (figure, [axes]):
        dots(axes, groups, places, across=True)
        names = zip(groups.iloc[:, 0], groups.n, strict=True)
        axes.set_yticks(places, [f"{name} ({count:,})" for name, count in names])
        axes.set(xlim=(-0.02, 1.02), ylim=(len(groups) - 0.5, -0.5))
    return figure
