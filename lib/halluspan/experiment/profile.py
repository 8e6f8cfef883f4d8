"""A profile says which runs and sweeps to make, on which data. It is a YAML file."""

from pathlib import Path
from typing import Annotated, Any, get_args

import yaml
from pydantic import PositiveFloat, PositiveInt, StringConstraints, field_validator, model_validator

from halluspan.datasets.registry import DATASETS, dataset
from halluspan.errors import InputError
from halluspan.evidence.config import SearchConfig
from halluspan.files import shipped
from halluspan.probe.config import RunConfig, Variant
from halluspan.probe.recipes import RECIPES
from halluspan.report.choice import TableChoice
from halluspan.settings import Settings, merged

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.-]*$")]
Changes = dict[str, Any]


_ON_TEST_SPLIT = (*get_args(Variant), "fp32")


class RunPlan(Settings):
    title: str | None = None
    """Its name in the tables; by default one that its config suggests."""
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

    @field_validator("checks")
    @classmethod
    def _known(cls, checks: dict[str, int]) -> dict[str, int]:
        for check in checks:
            name, _, variant = check.partition(":")
            if check not in _ON_TEST_SPLIT and (
                name not in DATASETS or variant not in ("", *_ON_TEST_SPLIT)
            ):
                raise ValueError(f"{check} is none of {', '.join([*_ON_TEST_SPLIT, *DATASETS])}")
        return checks

    @model_validator(mode="after")
    def _joined(self) -> "RunPlan":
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

    @classmethod
    def load(cls, name_or_file: str) -> "Profile":
        path = profile_path(name_or_file)
        profile = cls.parse(read_yaml(path), path)
        try:
            for config in profile.configs().values():
                list(map(dataset, config.training.mix))
            named = profile.tables.model_dump().values() if profile.tables else ()
            if unknown := [run for runs in named for run in runs if run not in profile.runs]:
                raise InputError(f"tables: {unknown[0]} is no run of this profile.")
            sources = (profile.data, *(sweep.data for sweep in profile.sweeps.values()))
            list(map(dataset, (name for name in sources if isinstance(name, str))))
            for name in profile.sweeps:
                profile.trials(name)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return profile

    def configs(self) -> dict[str, RunConfig]:
        """Of the runs that train."""
        made: dict[str, RunConfig] = {}
        for name, run in self.runs.items():
            if not run.detector:
                changes = {"partners": run.partners} | run.changes
                made[name] = _derive(RECIPES | made, run.like, changes, f"run {name}")
        return made

    def trials(self, name: str) -> dict[str, RunConfig]:
        sweep, known = self.sweeps[name], RECIPES | self.configs()
        made, base = {}, sweep.changes
        for trial, changes in sweep.trials.items():
            made[trial] = _derive(known, sweep.like, merged(base, changes), f"{name}, {trial}")
            base = merged(base, changes) if sweep.cumulative else base
        return made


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


def _derive(known: dict[str, RunConfig], like: str, changes: Changes, place: str) -> RunConfig:
    if like not in known:
        raise InputError(f"{place}: `like: {like}` is none of {', '.join(known)}.")
    return RunConfig.parse(merged(known[like].model_dump(), changes), place)
