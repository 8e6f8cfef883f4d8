"""Save a DataFrame as Markdown, CSV, and LaTeX that fits a two-column page unscaled."""

import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from halluspan.files import write_text
from halluspan.report.stats import Estimate
from halluspan.text import printable

_COLUMN, _PAGE, _LINES = 216, 452, 50
"""On ACL's page: the points across one column and across both, and the lines of a float."""
_WIDE, _NARROW = re.compile("[A-HJ-Zmw−]"), re.compile(r"[][ .,fijlrtI]")
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"${char}$" for char in "<>|"}
    | {"\\": r"$\backslash$", "~": r"\~{}", "^": r"\^{}", "[": "{[}", "*": "{*}", "−": "$-$"}
)
_FLOAT = r"""%% Needs \usepackage{booktabs}
\begin{%(kind)s}
\centering\footnotesize\setlength{\tabcolsep}{3pt}
%(tabular)s%(caption)s
\end{%(kind)s}
"""


def save_table(
    path: Path, title: str, frame: pd.DataFrame, notes: Sequence[str] = (), bold: Any = None
) -> str:
    """Write `path` with each suffix, and give the Markdown. `bold` has flags for some columns."""
    cells, labels = frame.reset_index().astype(object).map(cell), frame.index.nlevels
    flags = pd.DataFrame(bold).reset_index(drop=True).reindex_like(cells).eq(True)
    shown = cells.map(markdown).mask(flags, lambda text: "**" + text + "**").to_numpy()
    align = ["left" if n < labels else "right" for n in range(cells.shape[1])]
    body = tabulate(shown, [*map(markdown, cells)], "pipe", colalign=align, disable_numparse=True)
    parts = [f"**{markdown(title)}**", body, *map(markdown, notes)]
    caption = cell(" ".join([re.sub(r"^Table \d\. ", "", title) + ".", *notes])).translate(_LATEX)
    texts = {
        "md": "\n\n".join(parts) + "\n",
        "csv": _csv(frame.reset_index()),
        "tex": _latex(cells, flags, labels, rf"\caption{{{caption}}}\label{{tab:{path.name}}}"),
    }
    for suffix, text in texts.items():
        write_text(path.with_suffix(f".{suffix}"), text)
    return texts["md"]


def cell(value: Any) -> str:
    """A text on one line, an estimate, a score to three places, or a count."""
    if isinstance(value, str | Estimate):
        return printable(" ".join(str(value).split()))
    if pd.isna(value):
        return "–"
    return str(Estimate(value)) if isinstance(value, float) else f"{value:,}"


def markdown(text: str) -> str:
    """Text that stays text in Markdown."""
    return re.sub(r"([\\`*_|$~]|&(?=#?\w+;)|<(?![\d ])|\](?=\())", r"\\\1", cell(text))


def _csv(frame: pd.DataFrame) -> str:
    """An interval has columns of its own, and no text reads as a spreadsheet's formula."""

    def plain(value: Any) -> Any:
        if isinstance(value, str):
            return re.sub(r"^[=+@-]", r"'\g<0>", cell(value))
        return round(value + 1e-11, 5) + 0.0 if isinstance(value, float) else value

    columns = {}
    for name, cells in frame.astype(object).items():
        columns[plain(name)] = [plain(getattr(value, "value", value)) for value in cells]
        for end in ("low", "high"):
            if pd.notna(ends := [plain(getattr(value, end, None)) for value in cells]).any():
                columns[plain(f"{name}, {end}")] = ends
    return pd.DataFrame(columns, dtype=object).to_csv(index=False, lineterminator="\n")


def _latex(
    cells: pd.DataFrame, bold: pd.DataFrame, labels: int, caption: str, room: int = 60
) -> str:
    """Columns `group: heading` share their group. What does not fit goes on in another float."""
    lines = cells.map(lambda text: wrap(text, 30 if text.endswith("]") else room))
    heads = [[wrap(text, 13) for text in cell(name).rpartition(": ")[::2]] for name in cells]
    groups, widths = [group for group, _ in heads], []
    for name, (group, heading) in zip(cells, heads, strict=True):
        own = [_points(line) for text in [heading, *lines[name]] for line in text]
        widths.append(6 + max(own + [_points(line) / groups.count(group) for line in group]))
    ends = np.cumsum(widths) - 6
    if ends[-1] > _PAGE and room > 20:  # fewer characters on a line of a cell
        return _latex(cells, bold, labels, caption, room - 8)
    if (fitting := max(sum(ends <= _PAGE), labels + 1)) < len(heads):
        first, rest = cells.iloc[:, :fitting], cells.drop(columns=cells.columns[labels:fitting])
    elif len(cells) > 1 and lines.map(len).max(axis=1).sum() > _LINES:
        first, rest = cells[: len(cells) // 2], cells[len(cells) // 2 :]
    else:
        body, header = lines.map(_stacked), [[_stacked(head[n]) for head in heads] for n in (0, 1)]
        body.columns = header if any(groups) else header[1]
        marks = np.where(bold.loc[cells.index, cells.columns], "textbf:--rwrap", "")
        align = "@{}" + "l" * labels + "c" * (len(heads) - labels) + "@{}"
        style = body.style.hide().apply(lambda _: marks, axis=None)
        tabular = style.to_latex(column_format=align, hrules=True, multicol_align="c")
        tabular = re.sub(r"(?m)^(Mean|Total) &", r"\\midrule \g<0>", tabular)
        kind = "table" if ends[-1] <= _COLUMN and r"\label" in caption else "table*"
        return _FLOAT % {"kind": kind, "tabular": tabular, "caption": caption}
    more = r"\caption{The previous table, continued.}"
    return _latex(first, bold, labels, caption) + _latex(rest, bold, labels, more)


def _points(line: str) -> float:
    """About its width in 9-point Times."""
    return 4.5 * len(line) + 2.1 * len(_WIDE.findall(line)) - 1.7 * len(_NARROW.findall(line))


def _stacked(lines: Sequence[str]) -> str:
    text = r"\\".join(line.translate(_LATEX) for line in lines)
    return r"\begin{tabular}[t]{@{}l@{}}" + text + r"\end{tabular}" if lines[1:] else text
