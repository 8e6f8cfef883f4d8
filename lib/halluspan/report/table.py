"""One table in three forms: Markdown and LaTeX to read, and tidy CSV to compute with."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from halluspan.files import write_text
from halluspan.report.stats import LEVEL
from halluspan.text import printable

NOT_RUN = "not run"
BLANK = "–"
SUFFIXES = (".md", ".csv", ".tex")

_FIRST = (
    "sweep", "trial", "kind", "against", "system", "source", "data", "check", "measure",
    "lang", "metric", "value", "low", "high", "n",
)  # fmt: skip
_COUNTS = ("n", "rank", "entries", "first", "seeds")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's end, a bare [ or * would be read as an argument of \\.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "–": "--", "−": "$-$", "±": r"$\pm$"}
    | {"×": r"$\times$", "≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$"}
)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    title: str
    data: pd.DataFrame = field(repr=False)
    """The figures unrounded, one a row."""
    shown: pd.DataFrame = field(repr=False)
    """The cells as a reader sees them."""
    notes: Sequence[str] = field(default=(), repr=False)
    labels: int = field(default=1, repr=False)
    """How many columns, from the left, hold names and not numbers."""

    def markdown(self, title: bool = True) -> str:
        header, *rows = [list(map(_markdown, row)) for row in self._cells()]
        align = ["left" if i < self.labels else "right" for i in range(len(header))]
        body = tabulate(rows, header, "pipe", colalign=align, disable_numparse=True)
        heading = [f"**{_markdown(self.title)}**"] if title else []
        return "\n\n".join([*heading, body, *map(_markdown, self.notes)]) + "\n"

    def csv(self) -> str:
        first = [column for column in _FIRST if column in self.data]
        data = self.data[[*first, *self.data.columns.drop(first)]]
        data = data.astype({column: "Int64" for column in _COUNTS if column in data})
        for column in data.select_dtypes("float"):
            # Rounded well above the last bits, in which processors differ.
            if column.startswith("p_") or column == "p":
                data[column] = data[column].map("{:.3g}".format, na_action="ignore")
            else:
                data[column] = _rounded(data[column], 5)
        return data.to_csv(index=False, lineterminator="\n")

    def latex(self) -> str:
        """A float for a document that loads booktabs and graphicx. It shrinks to fit the line."""
        header, *rows = self._cells()
        align = "l" * self.labels + "r" * (len(header) - self.labels)
        stacks = (_latex(cell).replace(": ", r":\\", 1) for cell in header)
        caption = re.sub(r"^Table \d\. ", "", self.title)  # LaTeX numbers its own tables
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            r"\centering",
            rf"\caption{{{_latex(caption)}}}",
            rf"\label{{tab:{re.sub(r'[^A-Za-z0-9.]', '-', self.name)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{align}}}",
            r"\toprule",
            " & ".join(rf"\shortstack[{a}]{{{s}}}" for a, s in zip(align, stacks, strict=True))
            + r" \\",
            r"\midrule",
            *(" & ".join(map(_latex, row)) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {_latex(' '.join(self.notes))}}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def write(self, folder: Path) -> list[Path]:
        paths = [folder / f"{self.name}{suffix}" for suffix in SUFFIXES]
        for path, text in zip(paths, (self.markdown(), self.csv(), self.latex()), strict=True):
            write_text(path, text)
        return paths

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _cells(self) -> list[list[str]]:
        return [list(self.shown.columns), *self.shown.fillna(BLANK).to_numpy(str).tolist()]


def not_run(name: str, title: str) -> Table:
    status = pd.DataFrame({"status": [NOT_RUN]})
    return Table(name, title, status, status.rename(columns=str.capitalize))


def number(value: float, digits: int = 3, sign: str = "") -> str:
    if pd.isna(value):
        return BLANK
    return f"{_rounded(value, digits):{sign}.{digits}f}".replace("-", "−")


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


def _rounded(value: Any, digits: int) -> Any:
    """A mean of short decimals often lies on a tie: the nudge settles it the same everywhere."""
    return round(value + 1e-11, digits) + 0.0


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|$]|<(?![\d ])|\](?=\())", r"\\\1", _one_line(text))


def _latex(text: str) -> str:
    return _one_line(text).translate(_LATEX)
