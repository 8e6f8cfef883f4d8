"""A profile says which runs and sweeps to make, on which data. It is a YAML file."""

from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, StringConstraints, model_validator

from halluspan.errors import InputError
from halluspan.evidence.config import SearchConfig
from halluspan.features.config import PAPER_HOOKS, FeatureConfig
from halluspan.files import shipped
from halluspan.probe.config import RunConfig
from halluspan.probe.recipes import RECIPES
from halluspan.report.choice import TableChoice
from halluspan.settings import Settings, merged

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.-]*$")]
Changes = dict[str, Any]


class RunPlan(Settings):
    title: str | None = None
    """Its name in the tables; by default its own."""
    like: str = "paper"
    """One of RECIPES in probe/recipes.py, or an earlier run of the profile."""
    changes: Changes = {}
    detector: str | None = None
    """A trained detector to score, by name or folder, in place of training one."""
    partners: tuple[str, ...] = ()
    """Further trained detectors, to average with this run's."""
    score_on: tuple[str, ...] = ()
    """Registered datasets to fit that average's score on."""
    checks: dict[str, PositiveInt] = {}
    """Score the finished run again, on every nth test record or question: with another kind of
    evidence, in `fp32`, on a registered dataset, or on one in either way (`chat:none`)."""
    keep_predictions: bool = False
    """Keep them with the results, and not just in the output folder."""

    @model_validator(mode="after")
    def _joined(self) -> Self:
        if self.score_on and not self.partners:
            raise ValueError("score_on needs partners")
        return self


class SweepPlan(Settings):
    """Trials that are compared by cross-validation on the training set alone."""

    title: str
    like: str
    changes: Changes = {}
    cumulative: bool = False
    """Each trial keeps the changes of those before it."""
    data: str | None = None
    """A registered dataset, in place of the profile's."""
    every: PositiveInt = 1
    """Use every nth record only."""
    axis: dict[str, Any] | None = None
    """To draw it as a curve: a `label`, and in `values` a number for each trial."""
    trials: dict[str, Changes]


class DataFiles(Settings):
    """Labelled records in any format that `detect` reads. Paths start at the working directory,
    or else at the profile."""

    train: str
    test: str
    columns: dict[str, str] = {}


class Profile(Settings):
    data: str | DataFiles
    """A registered dataset, or your own files."""
    evidence: str = "given"
    """`given` is each record's own context. Otherwise a source for `halluspan evidence`, or
    `sample`, which is a folder of the sample's own passages."""
    hits_per_query: PositiveInt = 3
    search: SearchConfig = SearchConfig()
    """The planner, the LLM and the rate, as for `halluspan evidence`."""
    allow_failed: NonNegativeInt = 0
    """How many records may go on with no evidence, because their search fails."""
    needs_gpu: bool = False
    """Stop at once on a machine that has none that torch can use."""
    results: str | None = None
    """Where results go, from the working directory; by default inside the output folder."""
    notebooks: tuple[str, ...] | None = None
    """By default all."""
    keep_notebooks: bool = False
    """Copy the executed notebooks into the results."""
    ray: str | None = None
    """Extract the training features on Ray: `local`, or a cluster's address."""
    store_limit_gb: PositiveFloat = 6
    """A run whose test features are larger streams them through the head instead."""
    baselines: bool = True
    runs: dict[Name, RunPlan]
    sweeps: dict[Name, SweepPlan] = {}
    tables: TableChoice | None = None
    """The runs that the paper's tables 2, 4 and 5 show."""

    @model_validator(mode="after")
    def _shown(self) -> Self:
        for names in self.tables.model_dump().values() if self.tables else ():
            if unknown := [name for name in names if name not in self.runs]:
                raise ValueError(f"tables: {unknown[0]} is no run of this profile")
        return self

    @classmethod
    def load(cls, name_or_file: str) -> "Profile":
        """This checks its keys. preflight.py checks what they say."""
        path = profile_path(name_or_file)
        return cls.parse(read_yaml(path), path)

    def lesson_features(self) -> FeatureConfig:
        """The first run's backbone and prompt, with the paper's hooks: for notebooks 03 and 04."""
        own = next(iter(self.configs().values()), RECIPES["paper"]).features
        return own.changed(hooks=PAPER_HOOKS, layers=None, overlap=False)

    def configs(self) -> dict[str, RunConfig]:
        """Of the runs that train."""
        return {name: self.config(name) for name, run in self.runs.items() if not run.detector}

    def config(self, name: str) -> RunConfig:
        run, earlier = self.runs[name], takewhile(lambda other: other != name, self.runs)
        changes = {"partners": run.partners} | run.changes
        return self._derive(run.like, earlier, changes, f"run {name}")

    def trials(self, name: str) -> dict[str, RunConfig]:
        sweep, made = self.sweeps[name], {}
        base = sweep.changes
        for trial, own in sweep.trials.items():
            changes = merged(base, own)
            made[trial] = self._derive(sweep.like, self.runs, changes, f"sweep {name}, {trial}")
            base = changes if sweep.cumulative else base
        return made

    def _derive(self, like: str, runs: Iterable[str], changes: Changes, place: str) -> RunConfig:
        trained = [name for name in runs if not self.runs[name].detector]
        if like not in (known := dict.fromkeys([*RECIPES, *trained])):
            raise InputError(f"{place}: `like: {like}` is none of {', '.join(known)}.")
        base = self.config(like) if like in trained else RECIPES[like]
        return RunConfig.parse(merged(base.model_dump(), changes), place)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected lines of `parameter: value`.")
    return values


def profile_path(name_or_file: str) -> Path:
    bundled = {path.stem: path for path in (shipped("notebooks") / "profiles").glob("*.yaml")}
    path = bundled.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise InputError(
            f"No profile {name_or_file}: give a file, or one of {', '.join(sorted(bundled))}."
        )
    return path.absolute()
