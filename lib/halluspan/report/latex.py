"""Cells as LaTeX floats that fit ACL's two-column page, and are never scaled.

They are measured in Times, at the size they are set in. A table takes one column if it fits, and
both if not; what is wider still continues in another float.
"""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from textwrap import wrap

import pandas as pd
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from pylatexenc.latexencode import unicode_to_latex

_COLUMN, _PAGE = 216, 450
"""In points: 7.7 cm and 16 cm, less some room for bold type."""
_FLOAT = r"""%% Needs \usepackage{booktabs}
\begin{%(kind)s}
\centering\small\setlength{\tabcolsep}{4pt}
%(tabular)s\caption{%(caption)s}
\label{tab:%(label)s}
\end{%(kind)s}
"""


def floats(cells: pd.DataFrame, labels: int, bold: Collection, caption: str, name: str) -> str:
    part, narrow = list(cells), _width(cells) <= _COLUMN and not name.endswith("-continued")
    while len(part) > labels + 1 and _width(cells[part]) > _PAGE:
        part.pop()
    text = _FLOAT % {
        "kind": "table" if narrow else "table*",
        "tabular": _tabular(cells[part], labels, bold) if len(cells) else "",
        "caption": _escaped(caption),
        "label": re.sub(r"[^A-Za-z0-9.]", "-", name),
    }
    if len((rest := cells.drop(columns=part[labels:])).columns) > labels:
        text += floats(rest, labels, bold, "The previous table, continued.", f"{name}-continued")
    return text


def _tabular(cells: pd.DataFrame, labels: int, bold: Collection) -> str:
    body = cells.map(_escaped)
    for place in (place for place in bold if place[1] in body):
        body.loc[place] = rf"\textbf{{{body.loc[place]}}}"
    if cells.iloc[-1, 0] in ("Mean", "Total"):  # pandas draws no rule between rows
        body.iloc[-1, 0] = r"\midrule " + body.iloc[-1, 0]
    groups, headings = (list(map(_stacked, row)) for row in zip(*_headings(cells), strict=True))
    body.columns = [groups, headings] if any(groups) else headings
    counts = [cells[name].str.fullmatch(r"[\d,–]+").all() for name in cells.columns[labels:]]
    align = "@{}" + "l" * labels + "".join("r" if count else "c" for count in counts) + "@{}"
    return body.style.hide().to_latex(column_format=align, hrules=True, multicol_align="c")


def _headings(cells: pd.DataFrame) -> list[tuple[tuple[str, ...], ...]]:
    """For each column `group: heading`, the lines of the two."""
    split = [name.rpartition(": ")[::2] for name in cells]
    return [tuple(tuple(wrap(t, 16, break_long_words=False)) for t in texts) for texts in split]


def _width(cells: pd.DataFrame) -> float:
    groups: Counter[tuple[str, ...]] = Counter()
    for (group, heading), name in zip(_headings(cells), cells, strict=True):
        groups[group] += max(map(_points, [*heading, *cells[name]]))
    return sum(max([width, *map(_points, group)]) for group, width in groups.items()) - 8


@cache
def _points(line: str) -> int:
    """With the padding on both sides."""
    times = FontProperties(family="STIXGeneral", size=10)
    return 8 + round(text_to_path.get_text_width_height_descent(line, times, ismath=False)[0])


def _stacked(lines: tuple[str, ...]) -> str:
    text = r"\\".join(map(_escaped, lines))
    return r"\begin{tabular}[b]{@{}c@{}}" + text + r"\end{tabular}" if lines[1:] else text


@cache
def _escaped(text: str) -> str:
    # After a row's end, a bare [ or * would be read as an argument of \\.
    return re.sub(r"^[\[*]", r"{\g<0>}", unicode_to_latex(text, unknown_char_warning=False))
