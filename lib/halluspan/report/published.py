"""The paper's figures and the shared task's leaderboard. data/published/README.md has sources."""

from functools import cache

import pandas as pd

from halluspan.files import shipped
from halluspan.metrics import METRICS
from halluspan.report.outcomes import Results, Run
from halluspan.report.stats import MEAN, NAMES

PAPER = "Published: the paper"
CAVEAT = (
    "The leaderboard's entries were blind. This work came after the test labels were public, and "
    "followed a prototype that was scored on them; the recorded evidence that it uses on the "
    "benchmark is LLM-written. A rank is the place a score would have taken, not one it won."
)
COMPARABLE = ("benchmark", "sample")
"""The data that these figures are shown beside: Mu-SHROOM, and the sample that stands in for it."""


def applies(results: Results) -> bool:
    return any(outcome.data in COMPARABLE for outcome in results.outcomes)


def paper_table(number: int) -> pd.DataFrame:
    return _read(f"paper_table{number}.csv").copy()


def leaderboard(ranked_by: str = "iou") -> pd.DataFrame:
    """The teams of one ranking. The two rankings may hold different submissions of a team."""
    board = _read("leaderboard.csv")
    return board[(board.ranked_by == ranked_by) & board["rank"].notna()]


def official_baseline(name: str) -> pd.DataFrame:
    """The organisers' `neural`, `mark all` or `mark none`, per language."""
    board = _read("leaderboard.csv")
    return board[(board.ranked_by == "iou") & (board.team == f"Baseline ({name})")]


def ragtruth() -> pd.DataFrame:
    """system, metric and value on RAGTruth's question-answering test set."""
    rows = _read("ragtruth.csv").drop(columns="task").melt("system", var_name="metric").dropna()
    return rows.assign(system="Published: " + rows.system, source="published")


def baselines() -> list[pd.DataFrame]:
    kinds = ("neural", "mark all", "mark none")
    return [tidy(official_baseline(kind), f"Published: {kind} baseline") for kind in kinds]


def winners(ranked_by: str = "iou") -> pd.DataFrame:
    """The first entry of each language."""
    return leaderboard(ranked_by).sort_values(["lang", "rank"]).drop_duplicates("lang")


def best_team(ranked_by: str = "iou") -> pd.DataFrame:
    """The entries of the team with the best mean, among those that entered every language."""
    board = leaderboard(ranked_by)
    teams = board.groupby("team")[ranked_by].agg(["mean", "size"])
    return board[board.team == teams[teams["size"] == board.lang.nunique()]["mean"].idxmax()]


def standings() -> list[pd.DataFrame]:
    """The means of the paper, the best team and each language's best, with their first places."""
    systems = [(PAPER, "iou", paper_table(2))]
    for metric in METRICS:
        entries = best_team(metric)
        name = f"Published: best team by {NAMES[metric]} ({entries.team.iloc[0]})"
        systems.append((name, metric, entries))
    parts = []
    for name, metric, entries in systems:
        rows = tidy(entries, name).query("lang == @MEAN")
        parts.append(rows.assign(first=rows.metric.map({metric: (entries["rank"] == 1).sum()})))
    for metric in METRICS:
        rows = tidy(top := winners(metric), "Published: best of each language")
        parts.append(rows.query("lang == @MEAN and metric == @metric").assign(first=len(top)))
    return parts


def ranks(run: Run) -> pd.DataFrame:
    """lang, metric, rank and entries: where the run would stand among that many teams.

    Only a language whose whole test set was scored has a row, so the sample has none.
    """
    sizes = paper_table(1).set_index("lang").test
    found = run.estimates
    whole = found[(found.n == found.lang.map(sizes)) & (run.data == "benchmark")]
    rivals = {metric: leaderboard(metric).groupby("lang")[metric] for metric in METRICS}
    rows = []
    for row in whole.itertuples():
        scores = rivals[row.metric].get_group(row.lang)
        # The leaderboard has six digits: a tie within them is a tie.
        rows.append((row.lang, row.metric, 1 + (scores > row.value + 1e-6).sum(), len(scores)))
    return pd.DataFrame(rows, columns=["lang", "metric", "rank", "entries"])


def firsts(run: Run) -> dict[str, int]:
    """By each metric, the languages where the run would be first; empty unless all have a rank."""
    found = ranks(run)
    whole = found.lang.nunique() == len(paper_table(1))
    return (found["rank"] == 1).groupby(found.metric).sum().to_dict() if whole else {}


def tidy(figures: pd.DataFrame, system: str, suffix: str = "") -> pd.DataFrame:
    """system, source, lang, metric and value, with the mean of the languages."""
    wide = figures.set_index("lang")[[metric + suffix for metric in METRICS]].sort_index()
    wide.columns = list(METRICS)
    wide.loc[MEAN] = wide.mean()
    rows = wide.reset_index().melt("lang", var_name="metric")
    return rows.assign(system=system, source="published")


@cache
def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(shipped("data/published") / name)
