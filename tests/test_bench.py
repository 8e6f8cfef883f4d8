"""That the benchmark measures what it says. Its times are never asserted."""

import subprocess
import sys
from dataclasses import replace
from itertools import accumulate, cycle
from types import SimpleNamespace

import pytest
import torch
from tokenizers import Tokenizer

from halluspan.bench import detection, gpu, shapes, timing, training
from halluspan.bench.timing import peak_megabytes
from halluspan.datasets.sample import BUNDLED, load_sample
from halluspan.detector import Detector
from halluspan.errors import HalluspanError
from halluspan.features.activations import GPU_BATCH_TOKENS
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.probe.saved import Probe

RECORDS = load_sample()[32:36]


def test_peak_memory_counts_what_is_held_at_once():
    def work():
        for _ in range(3):
            torch.zeros(1_000_000)

    assert peak_megabytes(work, torch.device("cpu")) == pytest.approx(4, abs=0.01)


def test_the_gpu_check_goes_through_on_the_cpu_with_tiny_shapes():
    report = gpu.check(tiny=True)
    assert {name.rpartition("_")[0] for name in report["parity"]} == set(shapes.FAMILIES)
    assert report["tiny"]["features"] == 199 and 0 < report["tiny"]["difference_fp32"] < 1e-3
    assert report["tiny"]["memory_ratio_fp32"] < 0.9
    with pytest.raises(HalluspanError, match="no GPU"):
        gpu.check(tiny=False)


def test_parity_fails_on_a_device_that_computes_something_else(monkeypatch):
    features, calls = gpu._features, iter([1, 1.01])
    monkeypatch.setattr(gpu, "_features", lambda *given: features(*given) * next(calls))
    with pytest.raises(HalluspanError, match=r"bert in fp32 is 0\.01 off"):
        gpu.parity()


def test_a_gpus_groups_fill_its_batches_at_llamas_width(decoder, monkeypatch):
    monkeypatch.setattr("halluspan.features.extractor.free_memory", lambda _: 70e9)
    extractor = Extractor(FeatureConfig(backbone=decoder, precision="fp32"))
    extractor.reader.widths, extractor.device = {"all": 172_089}, torch.device("cuda")
    group = next(extractor.groups(cycle([extractor.prepare(RECORDS[0])])))
    assert sum(len(example.windows[0].ids) for example in group) > GPU_BATCH_TOKENS


def test_timing_waits_for_the_card_in_use(monkeypatch):
    waited = []
    monkeypatch.setattr(timing, "pick_device", lambda: torch.device("cuda:1"))
    monkeypatch.setattr(torch.accelerator, "synchronize", waited.append)
    timing.seconds({"": list}, [1])
    assert waited == [torch.device("cuda:1")]


def test_contenders_take_turns_and_a_slow_turn_is_left_out(monkeypatch):
    calls, clock = [], accumulate([0, 1, 0, 2, 0, 50, 0, 2, 0, 1, 0, 2] * 2)
    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=clock.__next__))
    work = {name: lambda some, name=name: calls.append(name + some) for name in "ab"}
    assert timing.seconds(work, "123", repeats=3, turn=2) == {"a": 2, "b": 4}
    assert calls == ["a12", "b12"] * 3 + ["a3", "b3"] * 3


@pytest.fixture
def timed(monkeypatch):
    """Each contender works, and takes the seconds that stand under its name here."""
    taken = {"ours": 2, "peer": 3, "backbone": 5, "pipeline": 7, "records": 9, "fp32": 4}

    def seconds(contenders, inputs, repeats=1):
        return {name: (work(inputs), taken.get(name, 1))[1] for name, work in contenders.items()}

    monkeypatch.setattr(timing, "seconds", seconds)
    return taken


@pytest.mark.parametrize(("bf16", "expected"), [(3, torch.bfloat16), (5, torch.float32)])
def test_a_baseline_runs_in_its_faster_precision(timed, bf16, expected):
    timed["bf16"] = bf16
    name, work = timing.in_faster_floats(lambda dtype: lambda _: dtype, [1])
    assert timing.FLOATS[name] == work(None) == expected


BLOCK_OPERATIONS = 2 * (4 * 32 * 32 + 2 * 32 * 64)


def test_detection_reports_each_ratio_the_right_way_round(tiny_detector, timed):
    detector = Detector.load(tiny_detector, precision="bf16")
    tokenizer = Tokenizer.from_file(str(detector.extractor.checkpoint.folder / "tokenizer.json"))
    shape = shapes.FAMILIES["modernbert"] | {"vocab_size": 60_000}
    report = detection.measure(detector, RECORDS[:1] * 4, 1, tokenizer, **shape)
    assert 0 < report["mean_difference_from_fp32"] < 0.02 and report["precision_peer"] == "bf16"
    ratios = [report[f"speedup{over}"] for over in ("_over_peer", "_over_backbone", "")]
    assert (ratios, report["records_per_second"]) == ([1.5, 2.5, 3.5], 2)
    expected = 3 * BLOCK_OPERATIONS * report["tokens_per_record"] * 2 / (2 * 1536**3)
    assert report["share_of_matmul_peak"] == pytest.approx(expected, rel=0.05)
    assert detection.measure_growth(detector, RECORDS[:1], 1)["time_ratio_records"] == 9


def test_training_counts_the_way_back_through_the_adapted_blocks_alone(tiny_grounded, timed):
    probe = Probe.load(tiny_grounded)
    probe = replace(probe, config=probe.config.changed(adapter={"layers": [2]}))
    before, report = probe.digest(), training.measure(probe, RECORDS, 1)
    operations = 4 * BLOCK_OPERATIONS - 3 * 2 * 32 * 32  # nothing trains below its projections
    assert report["tokens_per_second"] == report["tokens"] and probe.digest() == before
    expected = operations * report["tokens"] / (2 * 1536**3)
    assert report["share_of_matmul_peak"] == pytest.approx(expected)


@pytest.mark.parametrize("arguments", [["--help"], ["score", *[str(BUNDLED / "sample.jsonl")] * 2]])
def test_light_commands_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "halluspan", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports and " torch" not in imports
