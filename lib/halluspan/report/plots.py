"""The look of every figure, and the plots of results.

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

from halluspan.files import atomic, write_text
from halluspan.report.names import language
from halluspan.report.stats import MEAN, NAMES

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
MARKERS = "osD^vPX"
GREY = "#666666"
WIDTH = 6.3
"""In inches: both columns of ACL's page."""
STYLE = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "figure.dpi": 120,
    "figure.titlesize": 10,
    "font.size": 8.5,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
}


class Plot(Figure):
    """A figure that shows itself in a notebook, and saves the same bytes each time."""

    caption = ""

    def write(self, folder: Path, name: str) -> list[Path]:
        """The PDF is for a manuscript, so its title and note are in the caption file alone."""
        png, pdf, caption = (folder / f"{name}.{kind}" for kind in ("png", "pdf", "caption.txt"))
        with atomic(png) as scratch:
            self._save(scratch, metadata={"Software": None})
        self._show_caption(False)
        with atomic(pdf) as scratch:
            changing = dict.fromkeys(("Creator", "Producer", "CreationDate"))
            self._save(scratch, metadata=changing, bbox_inches="tight", pad_inches=0.02)
        self._show_caption(True)
        write_text(caption, self.caption + "\n")
        return [png, pdf, caption]

    def _repr_png_(self) -> bytes:
        """With a palette, which keeps a notebook of many figures small."""
        self._save(drawn := io.BytesIO(), format="png")
        few = Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        few.save(image := io.BytesIO(), "png")
        return image.getvalue()

    def _show_caption(self, visible: bool) -> None:
        for text in self.texts:
            text.set_visible(visible)

    def _save(self, target: Path | io.BytesIO, **options: Any) -> None:
        with style.context(["default", STYLE]):
            self.savefig(target, **options)
        self.set_layout_engine("none")  # a second layout would take time, and move things a little


@contextmanager
def canvas(
    title: str, note: str = "", size: tuple[float, float] = (WIDTH, 3), panels: int = 1
) -> Iterator[tuple[Plot, list[Axes]]]:
    """A titled figure and its panels, side by side on one y axis, with `note` in small print."""
    lines = textwrap.wrap(note, int(size[0] * 19))
    with style.context(["default", STYLE]):
        figure = Plot((size[0], size[1] + 0.12 * len(lines)), layout="constrained")
        figure.caption = f"{title}. {note}".strip()
        figure.suptitle(title, wrap=True)
        if lines:
            figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=6.5, color=GREY)
        yield figure, list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])


def dot_plot(
    rows: pd.DataFrame, down: str, series: str, title: str, note: str, gap: str = ""
) -> Plot:
    """A panel per metric, a row per value of `down`, and a dot per `series` with its interval.

    If the values are differences, `gap` says of what.
    """
    order = list(rows[down].unique())
    if down == "lang":
        order.sort(key=lambda code: (code == MEAN, language(code)))
    groups, shared = rows.groupby(series, sort=False), rows.duplicated([down, "metric"]).any()
    size = (WIDTH, 1.1 + (0.25 if shared else 0.19) * len(order))
    metrics = {metric: NAMES.get(metric, metric) for metric in sorted(rows.metric.unique())}
    note = f"Lines are 95% intervals. {note}"
    with canvas(title, note, size, len(metrics)) as (figure, panels):
        for axes, (metric, label) in zip(panels, metrics.items(), strict=True):
            for number, (name, group) in enumerate(groups):
                some = group[group.metric == metric].reindex(columns=[down, "value", "low", "high"])
                shift = 0.7 * ((number + 0.5) / len(groups) - 0.5) if shared else 0
                places = [order.index(row) + shift for row in some[down]]
                dots(axes, some, places, number, across=True, label=name)
            if gap:
                axes.axvline(0, color=GREY, lw=0.8)
            crowded = len(metrics) > 3
            label = f"{label} {gap}".strip().replace(": ", "\n")
            axes.set_xlabel(label.replace(" ", "\n") if crowded else label)
            if crowded:
                axes.sharex(panels[0])
            axes.locator_params("x", nbins=2 if crowded else 4)
        axes.set_yticks(range(len(order)), list(map(language, order)) if down == "lang" else order)
        axes.set_ylim(len(order) - 0.5, -0.5)
        if shared or down == "lang":
            handles, labels = axes.get_legend_handles_labels()
            labels = [textwrap.fill(label, 16) for label in labels]
            figure.legend(handles, labels, loc="outside right center", labelspacing=1)
    return figure


def sweep(rows: pd.DataFrame, axis: dict[str, Any] | None, title: str, note: str) -> Plot:
    """Each trial's score: a curve if the trials lie along an axis."""
    if not axis:
        return dot_plot(rows.assign(series=""), "trial", "series", title, note)
    rows = rows.assign(place=rows.trial.map(axis["values"])).sort_values("place")
    note = f"Bands are 95% bootstrap intervals. {note}"
    narrow = rows.metric.isin(NAMES).all()  # other labels name a dataset too
    with canvas(title, note, (WIDTH / 2.1, 2.6) if narrow else (WIDTH, 3.6)) as (figure, [axes]):
        for (metric, some), marker in zip(rows.groupby("metric"), MARKERS, strict=False):
            axes.plot(some.place, some.value, marker=marker, label=NAMES.get(metric, metric))
            axes.fill_between(some.place, some.low, some.high, alpha=0.15, lw=0)
        axes.set(xlabel=axis["label"], ylabel="Score")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        legend_above(axes, 2)
    return figure


def legend_above(axes: Axes, columns: int = 3) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.1)


def samples_per_language(counts: pd.DataFrame, note: str = "") -> Plot:
    """Bars from dataset.csv: `train` and `test` by `lang`, which may be the index."""
    counts = counts.set_index("lang") if "lang" in counts else counts
    places = np.arange(len(counts))
    with canvas("Samples per language", note, (WIDTH, 2.6)) as (figure, [axes]):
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
    with canvas(title, note, (WIDTH, 1 + 0.19 * len(groups))) as (figure, [axes]):
        dots(axes, groups, places, across=True)
        names = zip(groups.iloc[:, 0], groups.n, strict=True)
        axes.set_yticks(places, [f"{name} ({count:,})" for name, count in names])
        axes.set(xlim=(-0.02, 1.02), ylim=(len(groups) - 0.5, -0.5))
    return figure


def dots(
    axes: Axes, rows: pd.DataFrame, places: Any, series: int = 0, across: bool = False, **look: Any
) -> None:
    """Each row's `value` as a dot and its interval as a line; `across` puts values on x."""
    colour = PALETTE[series % len(PALETTE)]
    points = (rows.value, places) if across else (places, rows.value)
    axes.plot(*points, MARKERS[series % len(MARKERS)], color=colour, **look)
    if "low" in rows:
        (axes.hlines if across else axes.vlines)(places, rows.low, rows.high, colour, lw=1.2)


def use_style() -> None:
    style.use(STYLE | {"figure.constrained_layout.use": True, "figure.figsize": (WIDTH, 3)})
