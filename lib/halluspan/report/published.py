"""The paper's figures and the shared task's leaderboard. data/published/README.md has sources."""

import pandas as pd

from halluspan.files import shipped
from halluspan.report.outcomes import Run


def read(name: str) -> pd.DataFrame:
    """Its first column is its index."""
    return pd.read_csv(shipped("data/published") / f"{name}.csv", index_col=0)


def applies(run: Run) -> bool:
    """Whether it was scored on Mu-SHROOM's whole test set, as they were."""
    return run.data["source"] == "benchmark" and len(run.scores) == read("paper_table1").test.sum()


def teams(metric: str = "iou") -> pd.DataFrame:
    """The ranking by this metric: a row of scores per team, and a column per language."""
    board = read("leaderboard").loc[metric].dropna(subset="rank")
    return board.pivot(index="team", columns="lang", values=metric)
