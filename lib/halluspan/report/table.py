"""One table in three forms: Markdown and LaTeX to read, and CSV to compute with."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from tabulate import tabulate

from halluspan.files import write_text
from halluspan.report.latex import floats
from halluspan.text import printable

BLANK = "–"
_FIRST = (
    "sweep", "trial", "kind", "against", "system", "source", "data", "check", "measure",
    "lang", "metric", "value", "low", "high", "n",
)  # fmt: skip
_COUNTS = ("n", "rank", "entries", "first", "seeds")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    title: str
    data: pd.DataFrame = field(repr=False)
    """The figures unrounded."""
    shown: pd.DataFrame = field(repr=False)
    """The cells as a reader sees them. In LaTeX, columns `group: heading` share their group."""
    notes: Sequence[str] = field(default=(), repr=False)
    labels: int = field(default=1, repr=False)
    """How many columns, from the left, hold names and not numbers."""
    bold: Collection[tuple[int, str]] = field(default=(), repr=False)
    """The row and column of each cell in bold."""

    def markdown(self, title: bool = True) -> str:
        cells = self._cells().map(_markdown)
        for place in self.bold:
            cells.loc[place] = f"**{cells.loc[place]}**"
        header = list(map(_markdown, cells))
        align = ["left" if i < self.labels else "right" for i in range(len(header))]
        body = tabulate(cells.to_numpy(), header, "pipe", colalign=align, disable_numparse=True)
        heading = f"**{_markdown(self.title)}**" if title else ""
        return "\n\n".join(filter(None, [heading, body, *map(_markdown, self.notes)])) + "\n"

    def csv(self) -> str:
        first = [column for column in _FIRST if column in self.data]
        data = self.data[[*first, *self.data.columns.drop(first)]]
        data = data.astype({column: "Int64" for column in _COUNTS if column in data})
        for column in data.select_dtypes("float"):
            # Rounded well above the last bits, in which processors differ.
            if column in ("p", "p_holm"):
                data[column] = data[column].map("{:.3g}".format, na_action="ignore")
            else:
                data[column] = _rounded(data[column], 5)
        return data.to_csv(index=False, lineterminator="\n")

    def latex(self) -> str:
        title = re.sub(r"^Table \d\. ", "", self.title)  # LaTeX numbers its own tables
        caption = one_line(" ".join([f"{title}.", *self.notes]))
        return floats(self._cells(), self.labels, self.bold, caption, self.name)

    def write(self, folder: Path) -> list[Path]:
        texts = {"md": self.markdown(), "csv": self.csv(), "tex": self.latex()}
        for suffix, text in texts.items():
            write_text(folder / f"{self.name}.{suffix}", text)
        return [folder / f"{self.name}.{suffix}" for suffix in texts]

    def links(self) -> str:
        """Its line in the index."""
        links = [f"[{kind}]({quote(self.name)}.{kind})" for kind in ("md", "csv", "tex")]
        return f"{_markdown(self.name)}: {_markdown(self.title)} ({', '.join(links)})"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _cells(self) -> pd.DataFrame:
        return self.shown.astype(object).map(cell).rename(columns=one_line)


def not_run(name: str, title: str) -> Table:
    """A table with no rows, so that every folder of results has the same files."""
    note = "These results hold nothing for this table."
    return Table(name, title, pd.DataFrame(columns=["system"]), pd.DataFrame(), [note])


def cell(value: Any, sign: str = "") -> str:
    """A text on one line, a score to three places, or a count."""
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, float) or pd.isna(value):
        return number(value, sign=sign)
    return f"{value:,}".replace("-", "−")


def number(value: float, digits: int = 3, sign: str = "") -> str:
    if pd.isna(value):
        return BLANK
    return f"{_rounded(value, digits):{sign}.{digits}f}".replace("-", "−")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _rounded(value: Any, digits: int) -> Any:
    """A mean of short decimals often lies on a tie: the nudge settles it the same everywhere."""
    return round(value + 1e-11, digits) + 0.0


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_|$~]|&(?=#?\w+;)|<(?![\d ])|\](?=\())", r"\\\1", one_line(text))
