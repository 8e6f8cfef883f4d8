"""A profile's faults are found together, and before any long work."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from cells import prepared, run_cells

from halluspan.errors import InputError
from halluspan.experiment.preflight import check_profile
from halluspan.experiment.study import Study
from halluspan.files import cache_dir, shipped


def test_every_fault_is_named_at_once_and_once(profile, encoder, tmp_path):
    def like(**changes):
        return {"like": "sound", "changes": changes}

    runs = {
        "sound": {"changes": {"features": {"backbone": encoder}}},
        "key": like(head={"hiden": 3}),
        "heir": {"like": "key"},
        "orphan": {"like": "nobody"},
        "hook": like(features={"hooks": ["hook_resid_pots"]}),
        "same-hook": {"like": "hook"},
        "head": like(head={"kind": "tree"}),
        "mix": like(training={"mix": {"nothing": {}}}),
        "check": like() | {"checks": {"fp16": 1}},
        "scored": {"detector": str(tmp_path / "absent")},
    }
    deep = {"title": "Deep", "like": "sound", "trials": {"a": {"features": {"layers": [7]}}}}
    own = profile(runs=runs, sweeps={"deep": deep}, evidence="bing", needs_gpu=True)
    with pytest.raises(InputError) as refusal:
        check_profile(Study.open(own, tmp_path))
    expected = [
        "- config: run key: head.hiden: unknown parameter",
        "- config: run orphan: `like: nobody` is none of paper, best",
        "- run hook, run same-hook: features.hooks: hook_resid_pots",
        "- run head: head.kind: tree is none of mlp",
        "- run mix: No dataset is named 'nothing'",
        "- run check: checks: fp16 is none of",
        f"- run scored: {tmp_path / 'absent'}: no detector.json",
        f"- sweep deep: {encoder} has blocks 0 to 2 only",
        "- evidence: 'bing' is not a source",
        "- device: The profile is meant for a GPU",
    ]
    lines = str(refusal.value).splitlines()[1:]
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


def test_what_is_not_made_needs_no_model_and_no_gpu(profile, tmp_path):
    (empty := tmp_path / "model").mkdir()
    runs = {"a": {"changes": {"features": {"backbone": str(empty)}}}}
    study = Study.open(profile(runs=runs, sweeps={}, needs_gpu=True), tmp_path)
    with pytest.raises(InputError, match=r"run a: .* has no config\.json"):
        check_profile(study)
    check_profile(replace(study, skip=["a"]))


def test_the_disk_must_hold_the_features_of_all_runs_that_are_not_stored(
    profile, encoder, tmp_path, monkeypatch
):
    def with_free(size):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))
        check_profile(study)

    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    runs = {"a": {"changes": {"features": {"backbone": encoder, "precision": "fp32"}}}}
    runs["fewer-hooks"] = {"like": "a", "changes": {"features": {"layers": [1]}}}
    runs["no-context"] = {"like": "a", "changes": {"evidence": "none"}}
    own = profile(runs=runs, sweeps={})
    study = prepared(own, tmp_path)
    run_cells("03_activations", "work", profile=own, out=tmp_path)
    size = sum(path.stat().st_size for path in (cache_dir() / "features").glob("*/*"))
    with_free(0)
    shutil.rmtree(cache_dir() / "features")
    with_free(size)
    with pytest.raises(InputError, match="disk: The training features need about"):
        with_free(0.6 * size)


def test_the_papers_profile_is_meant_for_a_gpu():
    needs = {
        p.stem: Study.open(p.stem).profile.needs_gpu for p in shipped("notebooks").glob("*/*.yaml")
    }
    assert [name for name in needs if needs[name]] == ["paper"]
